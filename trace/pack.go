package trace

import "encoding/binary"

// A packer turns an entry into bytes for the arena, or back. One list of
// fields serves both ways, so that the two cannot disagree.
type packer struct {
	data    []byte
	reading bool
}

func pack(buffer []byte, e *Entry) []byte {
	p := packer{data: buffer}
	p.entry(e)
	return p.data
}

func unpack(data []byte) (e Entry) {
	p := packer{data: data, reading: true}
	p.entry(&e)
	return e
}

func number[T ~uint8 | ~int | ~int64](p *packer, fields ...*T) {
	for _, field := range fields {
		if !p.reading {
			p.data = binary.AppendVarint(p.data, int64(*field))
			continue
		}
		value, size := binary.Varint(p.data)
		*field, p.data = T(value), p.data[size:]
	}
}

func (p *packer) text(fields ...*string) {
	for _, field := range fields {
		size := len(*field)
		if number(p, &size); p.reading {
			*field, p.data = string(p.data[:size]), p.data[size:]
		} else {
			p.data = append(p.data, *field...)
		}
	}
}

func (p *packer) entry(e *Entry) {
	runs, isSize := len(e.Plan), 0
	if e.Reason.Size {
		isSize = 1
	}
	number(p, &e.Type)
	number(p, &e.Path[0].Kind, &e.Path[1].Kind)
	number(p, &e.Result)
	number(p, &e.Verdicts)
	number(p, &e.Phase)
	number(p, &e.Reason.Kind)
	number(p, &e.Depth, &e.Path[0].I, &e.Path[0].N, &e.Path[1].I, &e.Path[1].N,
		&e.Number, &e.Of, &e.Last, &e.Tasks, &e.MaxTasks, &e.Units, &e.Count, &runs, &isSize)
	p.text(&e.Hosts, &e.Text)
	if e.Reason.Size = isSize == 1; e.Reason.Kind != NoReason {
		number(p, &e.Reason.Need, &e.Reason.Free, &e.Reason.Max, &e.Reason.At, &e.Reason.Until)
		p.text(&e.Reason.Resource, &e.Reason.By, &e.Reason.Detail)
	}
	if p.reading && runs > 0 {
		e.Plan = make([]Run, runs)
	}
	for i := range e.Plan {
		number(p, &e.Plan[i].Tasks, &e.Plan[i].Hosts)
	}
	if e.Type == PosSummary {
		number(p, &e.Recounted)
		p.text(&e.NewHosts)
	}
	if e.Type == AttemptReasons {
		for i := range e.Tally {
			number(p, &e.Tally[i])
		}
	}
}
