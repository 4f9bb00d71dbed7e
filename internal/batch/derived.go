package batch

import (
	"sync"

	"github.com/openwit/openwit/internal/intern"
	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/internal/schema"
)

const (
	// MaxDerivedKeys is how many derived keys a batch lists.
	MaxDerivedKeys = 100_000
	// nameBytesPerKey bounds the average name in a KeyList, since a path repeats its parents' keys.
	nameBytesPerKey = 128
)

// KeyList gathers distinct keys, in the order in which they come, until it is full.
type KeyList struct {
	// Limit is the most keys that the list takes. It takes fewer if their names are very long.
	Limit int
	// More says that a key may have been left out.
	More bool

	labels intern.Strings
	label  Label
}

// Add puts a key in the list, unless it is there.
func (l *KeyList) Add(key schema.Key) {
	l.label = append(append(l.label[:0], byte(key.Place), byte(key.Kind)), key.Name...)
	l.add(l.label)
}

func (l *KeyList) add(label Label) {
	if !l.More {
		l.labels.Add(label)
		l.More = l.labels.Values.Len() > l.Limit || len(l.labels.Values.Data) > l.Limit*nameBytesPerKey
		if l.More {
			l.labels.Values.Offsets = l.labels.Values.Offsets[:l.labels.Values.Len()]
		}
	}
}

// Keys lists the keys so far.
func (l *KeyList) Keys() []schema.Key {
	labels := &l.labels.Values
	if labels.Len() == 0 {
		return nil
	}
	keys := make([]schema.Key, labels.Len())
	names := string(labels.Data[:labels.Offsets[len(keys)]])
	for i := range keys {
		label := Label(labels.At(i))
		keys[i] = schema.Key{Place: label.Place(), Kind: label.Kind(), Name: names[labels.Offsets[i]+2 : labels.Offsets[i+1]]}
	}
	return keys
}

// deriver finds the keys inside JSON text.
type deriver struct {
	walker jsontext.Walker
	found  KeyList
	label  Label
}

var (
	derivers  = sync.Pool{New: func() any { return &deriver{found: KeyList{Limit: MaxDerivedKeys}} }}
	bodyLabel = LabelOf(schema.BodyText.Key)
)

// DerivedKeys lists the keys that can be read from the batch but have no column: the keys of its
// bodies, and the paths into its map attributes. more says that the list was cut short. Callers
// must not change it.
func (b *Batch) DerivedKeys() (keys []schema.Key, more bool) {
	b.derive.Do(func() {
		d := derivers.Get().(*deriver)
		defer derivers.Put(d)
		d.found.labels.Reset()
		d.found.More = false
		for i := range b.Columns() {
			if label := b.Label(i); label.Place() != schema.Builtin && label.Kind() == schema.JSON {
				d.label = append(append(d.label[:0], label...), '.')
				d.walk(b, b.Ref(i))
			}
		}
		if ref, ok := b.Find(bodyLabel); ok {
			d.label = append(d.label[:0], byte(schema.Body), 0)
			d.walk(b, ref)
		}
		b.derived, b.more = d.found.Keys(), d.found.More
	})
	return b.derived, b.more
}

// walk adds the paths of a column's objects, each after the place and the prefix in d.label.
func (d *deriver) walk(b *Batch, ref Ref) {
	prefix := len(d.label)
	visit := func(path []byte, kind schema.Kind) {
		d.label = append(d.label[:prefix], path...)
		d.label[1] = byte(kind)
		d.found.add(d.label)
	}
	var c Column
	b.Read(ref, &c)
	for i := 0; i < c.Count && !d.found.More; i++ {
		size := c.Number(i)
		if jsontext.OpensObject(c.Text[:size]) {
			d.walker.Paths(c.Text[:size], visit)
		}
		c.Text = c.Text[size:]
	}
}
