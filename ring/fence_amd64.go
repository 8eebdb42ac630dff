package ring

// This processor never lets a load pass an earlier load, or a store an earlier store.

func loadFence() {}

func storeFence() {}
