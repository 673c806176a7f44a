package scontrol

// Keys finds a key's place in a short list. A large capture asks tens of millions
// of times, and this takes a third of a map's time, as it hashes only three bytes.
type Keys struct {
	names  []string
	places [1024]uint16 // by hash, counted from 1
}

// NewKeys indexes a list of fewer than a thousand keys.
func NewKeys(names []string) *Keys {
	k := &Keys{names: names}
	for i, name := range names {
		at := hash(name)
		for k.places[at%uint(len(k.places))] != 0 {
			at++
		}
		k.places[at%uint(len(k.places))] = uint16(i + 1)
	}
	return k
}

// Index returns a key's place in the list, or -1.
func (k *Keys) Index(key string) int {
	for at := hash(key); ; at++ {
		if i := int(k.places[at%uint(len(k.places))]) - 1; i < 0 || k.names[i] == key {
			return i
		}
	}
}

func hash(key string) uint {
	if key == "" {
		return 0
	}
	return uint(len(key))*331 + uint(key[0])*67 + uint(key[len(key)/2])*13 + uint(key[len(key)-1])
}
