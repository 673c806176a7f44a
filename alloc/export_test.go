package alloc

// Forget drops what the allocator has learnt about where there is no room, as a job's end does.
func (a *Allocator) Forget() {
	a.epoch++
	a.reopened.count += len(a.reopened.latest) + 1
}
