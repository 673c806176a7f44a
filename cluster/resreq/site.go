package resreq

// A Site is what the parser must know of a cluster: its conventions and its names.
type Site struct {
	Unit    int64 // bytes in a size without a unit; 0 means a megabyte
	PerTask bool  // a host's resource without a scope counts for each task
	// Kind says what a name is. It may be nil: slots, mem and gpu are always known.
	Kind func(name string) NameKind
}

// A NameKind is what a cluster means by a name.
type NameKind uint8

// A name is an attribute, or a resource of the hosts or of the whole cluster
// whose amounts are counts or sizes.
const (
	Unknown NameKind = iota
	Attribute
	HostCount
	HostSize
	SharedCount
	SharedSize
)

func (k NameKind) isResource() bool { return k >= HostCount }
func (k NameKind) isShared() bool   { return k == SharedCount || k == SharedSize }
func (k NameKind) isSize() bool     { return k == HostSize || k == SharedSize }

func unitOrDefault(unit int64) int64 {
	if unit == 0 {
		return 1 << 20
	}
	return unit
}

func (s Site) kind(name string) NameKind {
	switch name {
	case "slots", "gpu":
		return HostCount
	case "mem":
		return HostSize
	case "hname", "maxslots", "maxmem", "ngpus":
		return Attribute
	}
	if s.Kind == nil {
		return Unknown
	}
	kind := s.Kind(name)
	if kind == Unknown && (name == "maxtmp" || name == "maxswp") && s.Kind(name[len("max"):]).isResource() {
		return Attribute
	}
	return kind
}

// selectName resolves LSF's other spellings of a name.
func (s Site) selectName(name string) string {
	switch name {
	case "ncpus":
		return "maxslots"
	case "ngpus_physical", "ngpus_excl_p", "ngpus_excl_t", "ngpus_shared":
		return "gpu"
	}
	if index := loadIndex(name); index != "" && s.kind(name) == Unknown {
		return index
	}
	return name
}

// resourceName is like selectName, for rusage and order. There ngpus means the resource, not a host's total.
func (s Site) resourceName(name string) string {
	if name == "ngpus" {
		return "gpu"
	}
	return s.selectName(name)
}

// loadIndex returns the usual name of one of LSF's measures of a host's load,
// or nothing if name is not one.
func loadIndex(name string) string {
	switch name {
	case "r15s", "r1m", "r15m", "ut", "pg", "io", "ls", "it", "cpuf", "status", "swp", "tmp", "maxswp", "maxtmp":
		return name
	case "cpu":
		return "r1m"
	case "login":
		return "ls"
	case "idle":
		return "it"
	case "swap":
		return "swp"
	case "maxswap":
		return "maxswp"
	}
	return ""
}
