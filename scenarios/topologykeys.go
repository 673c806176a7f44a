package scenarios

import (
	"strconv"

	"github.com/whypend/whypend/cluster"
)

var topologyKeys = newTable("topology", cluster.Topology{},
	field("switches", "A tree of switches. A job's hosts lie under one top switch.", switchKeys.list(nil),
		func(t *cluster.Topology) *[]cluster.Switch { return &t.Switches }),
	field("max_switch_wait", "The longest that a job waits for its number of switches. Default 5m.", lengthCodec,
		func(t *cluster.Topology) *int64 { return &t.MaxSwitchWait }),
	field("optional", "The tree binds only jobs that ask for a number of switches.", flagCodec,
		func(t *cluster.Topology) *bool { return &t.Optional }),
	field("blocks", "The base blocks. Neighbours in the list form the larger ones.", blockKeys.list(nil),
		func(t *cluster.Topology) *[]cluster.Block { return &t.Blocks }),
	field("block_sizes", "The sizes of blocks in hosts, smallest first. Default: the smallest block's, and its doublings.", blockSizesCodec,
		func(t *cluster.Topology) *[]int { return &t.BlockSizes }),
)

var switchKeys = newTable("switch", cluster.Switch{},
	field("name", "The switch's name.", nameCodec,
		func(s *cluster.Switch) *string { return &s.Name }).identity(),
	field("hosts", "The hostlist of a leaf switch.", hostlistCodec,
		func(s *cluster.Switch) *string { return &s.Hosts }),
	field("switches", "The switches below it, if it is no leaf.", words(nameCodec, ","),
		func(s *cluster.Switch) *[]string { return &s.Switches }),
)

var blockKeys = newTable("block", cluster.Block{},
	field("name", "The block's name.", nameCodec,
		func(b *cluster.Block) *string { return &b.Name }).identity(),
	field("hosts", "A hostlist.", hostlistCodec,
		func(b *cluster.Block) *string { return &b.Hosts }),
)

var blockSizesCodec = convert(words(nameCodec, ","), func(texts []string) (sizes []int, err error) {
	for _, text := range texts {
		size, err := parseWhole(text, 1, cluster.MaxHosts)
		if err != nil {
			return nil, err
		}
		sizes = append(sizes, int(size))
	}
	return sizes, nil
}, func(sizes []int) (texts []string) {
	for _, size := range sizes {
		texts = append(texts, strconv.Itoa(size))
	}
	return texts
})
