package alloc

// Forget drops what the allocator has learnt about where there is no room, as a job's end does.
func (a *Allocator) Forget() { a.asItIs.hosts.Forget() }
