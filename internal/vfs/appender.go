package vfs

// MaxBlockBytes is the largest block that an Appender pads a file to.
const MaxBlockBytes = 4096

// An Appender's buffer doubles between these sizes. It may grow large because a write past the page
// cache waits for the device. Go starts such allocations on a block boundary, which that write needs.
const (
	firstBufferBytes   = 2 * MaxBlockBytes
	largestBufferBytes = 2 << 20
)

// CacheBypasser is a File that can be written past the page cache. For data that is synced at once
// and seldom read, that takes about half the CPU time.
type CacheBypasser interface {
	// BypassCache returns the size of the blocks in which the file must be written from now on, or 1
	// if it stays as it was. The file must not be read while it is written.
	BypassCache() (blockBytes int)
}

// Appender adds to the end of a file in few writes, past the page cache where it can. It then
// writes whole blocks, so the file may end in fewer than MaxBlockBytes zeros, until it is truncated.
// The zero value is ready for Reset.
type Appender struct {
	file       File
	blockBytes int
	// buffer is what belongs at offset, which is the start of a block.
	buffer []byte
	offset int64
	err    error
}

// Reset turns to a file that holds content, which must be shorter than MaxBlockBytes.
func (a *Appender) Reset(file File, content []byte) {
	if a.buffer == nil {
		a.buffer = make([]byte, 0, firstBufferBytes)
	}
	*a = Appender{file: file, blockBytes: 1, buffer: append(a.buffer[:0], content...)}
	if bypasser, ok := file.(CacheBypasser); ok {
		a.blockBytes = bypasser.BypassCache()
	}
	a.keepLastBlock()
}

// Write implements io.Writer. After an error, it and Flush return that error until Reset.
func (a *Appender) Write(p []byte) (written int, _ error) {
	for written < len(p) && a.err == nil {
		n := copy(a.buffer[len(a.buffer):cap(a.buffer)], p[written:])
		a.buffer, written = a.buffer[:len(a.buffer)+n], written+n
		if len(a.buffer) == largestBufferBytes {
			_ = a.Flush()
		} else if len(a.buffer) == cap(a.buffer) {
			a.buffer = append(make([]byte, 0, 2*cap(a.buffer)), a.buffer...)
		}
	}
	return written, a.err
}

// Flush hands the file all that was written. It does not sync it.
func (a *Appender) Flush() error {
	if a.err != nil || len(a.buffer) == 0 {
		return a.err
	}
	blocks := a.buffer[:(len(a.buffer)+a.blockBytes-1)/a.blockBytes*a.blockBytes]
	clear(blocks[len(a.buffer):])
	_, a.err = a.file.WriteAt(blocks, a.offset)
	a.keepLastBlock()
	return a.err
}

// keepLastBlock drops the buffer's whole blocks. The rest is written again with what follows it.
func (a *Appender) keepLastBlock() {
	whole := len(a.buffer) - len(a.buffer)%a.blockBytes
	a.buffer = a.buffer[:copy(a.buffer, a.buffer[whole:])]
	a.offset += int64(whole)
}
