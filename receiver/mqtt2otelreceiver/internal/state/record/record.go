// Package record writes and reads the records in which state is saved.
//
// A record is a version byte, its fields, and a checksum of the key and of all that comes before.
// Later versions must keep this frame, so that an older release can tell them from damage.
package record

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"math"
	"unsafe"
)

// version is the storage format that this release writes.
const version = 2

// The reasons for which a record cannot be read.
var (
	ErrDamaged     = errors.New("the record is damaged")
	ErrLaterFormat = errors.New("the record was written by a later release")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key string, body []byte) uint32 {
	// Checksum only reads the bytes, so the key need not be copied.
	ofKey := crc32.Checksum(unsafe.Slice(unsafe.StringData(key), len(key)), castagnoli)
	return crc32.Update(ofKey, castagnoli, body)
}

// Writer gathers the fields of a record. Its zero value gathers those of a key, which has no frame.
type Writer []byte

// New starts a record.
func New() *Writer {
	w := append(make(Writer, 0, 128), version)
	return &w
}

// Seal returns the finished record, which can be read only under that key.
func (w *Writer) Seal(key string) []byte {
	return binary.LittleEndian.AppendUint32(*w, checksum(key, *w))
}

// Uint takes one byte for a number below 128.
func (w *Writer) Uint(n uint64) { *w = binary.AppendUvarint(*w, n) }

// Int takes one byte for a number near 0.
func (w *Writer) Int(n int64) { *w = binary.AppendVarint(*w, n) }

// Float keeps every bit.
func (w *Writer) Float(f float64) { *w = binary.LittleEndian.AppendUint64(*w, math.Float64bits(f)) }

// Text takes any bytes.
func (w *Writer) Text(text string) {
	w.Uint(uint64(len(text)))
	*w = append(*w, text...)
}

// Flags packs booleans into one field.
func (w *Writer) Flags(flags ...bool) {
	var bits uint64
	for i, flag := range flags {
		if flag {
			bits |= 1 << i
		}
	}
	w.Uint(bits)
}

// Reader reads fields in the order in which they were written. Past a field that does not fit, all read as zero.
type Reader struct {
	rest    string
	damaged bool
}

// Open checks a record's frame, and returns a Reader of its fields.
func Open(key string, record []byte) (*Reader, error) {
	end := len(record) - crc32.Size
	if end < 1 || binary.LittleEndian.Uint32(record[end:]) != checksum(key, record[:end]) || record[0] < version {
		return nil, ErrDamaged
	}
	if record[0] > version {
		return nil, ErrLaterFormat
	}
	return Fields(string(record[1:end])), nil
}

// Fields returns a Reader of the fields of a key.
func Fields(key string) *Reader { return &Reader{rest: key} }

// Close returns ErrDamaged unless all fields fitted and none is left over.
func (r *Reader) Close() error {
	if r.damaged || r.rest != "" {
		return ErrDamaged
	}
	return nil
}

// Fail makes Close report damage.
func (r *Reader) Fail() { *r = Reader{damaged: true} }

func (r *Reader) take(size uint64) string {
	if size > uint64(len(r.rest)) {
		r.Fail()
		return ""
	}
	taken := r.rest[:size]
	r.rest = r.rest[size:]
	return taken
}

// Uint reads what Writer.Uint wrote.
func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint([]byte(r.rest[:min(len(r.rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// Int reads what Writer.Int wrote.
func (r *Reader) Int() int64 {
	zigzag := r.Uint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Count reads the length of a list. It is never more than the bytes that are left, so it is safe to allocate for.
func (r *Reader) Count() int {
	count := r.Uint()
	if count > uint64(len(r.rest)) {
		r.Fail()
		return 0
	}
	return int(count)
}

// Float reads what Writer.Float wrote.
func (r *Reader) Float() float64 {
	var bits [8]byte
	copy(bits[:], r.take(uint64(len(bits))))
	return math.Float64frombits(binary.LittleEndian.Uint64(bits[:]))
}

// Text reads what Writer.Text wrote. The result keeps the whole record in memory.
func (r *Reader) Text() string { return r.take(r.Uint()) }

// Flags reads what Writer.Flags wrote.
func (r *Reader) Flags(flags ...*bool) {
	bits := r.Uint()
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

// maxName is the longest name that state keeps as it is.
const maxName = 512

// Shorten bounds a name from a message, such as a topic, that state is keyed by.
// The end of a very long one gives way to a digest, so that it stays distinct, and the same in every process.
func Shorten(name string) string {
	if len(name) <= maxName {
		return name
	}
	return withDigest(name)
}

// MayBeShortened reports whether a result of Shorten may differ from the name that it stands for.
func MayBeShortened(name string) bool { return len(name) == maxName }

func withDigest(name string) string {
	digest := sha256.Sum256([]byte(name))
	end := hex.EncodeToString(digest[:])
	return name[:maxName-len(end)] + end
}
