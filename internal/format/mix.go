package format

// startsMIX knows the length of a frame, which is under 1 MiB, and its event.
func startsMIX(head []byte) bool {
	return len(head) > 4 && head[0] == 0 && head[1] < 0x10 && head[4] >= 1 && head[4] <= 3
}
