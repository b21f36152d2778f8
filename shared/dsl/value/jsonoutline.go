package value

// A JSONOutline finds values in JSON text by their keys. It checks all of a text
// once and notes where its members lie, since a rule often picks several things
// from one field. The zero value is ready.
type JSONOutline struct {
	// Pool, if set, holds the values that Select builds.
	Pool *Pool

	text    string
	err     error
	members []outlined // the whole text, then each member before its own; empty if no text is known

	builtAt int // the member that built is the value of, plus 1
	built   Value
}

// outlined is a value that a path of keys leads to.
type outlined struct {
	key        string
	start, end int // in the text
	next       int // the first member that is not inside this one
}

// keptMembers bounds the memory that an outline holds on to.
const keptMembers = 1 << 12

// Reset forgets the text. Call it before that text's buffer is reused.
func (o *JSONOutline) Reset() {
	if o.members = o.members[:0]; cap(o.members) > keptMembers {
		o.members = nil
	}
	o.text, o.builtAt, o.built = "", 0, None
}

// Find gives the part of text that a path of keys leads to, or "".
func (o *JSONOutline) Find(text string, path ...string) (string, error) {
	at, err := o.locate(text, path)
	if at < 0 {
		return "", err
	}
	return o.part(at), nil
}

// Select is Find that builds the value.
func (o *JSONOutline) Select(text string, path ...string) (v Value, found bool, err error) {
	if len(path) == 0 {
		v, err = o.Pool.ParseJSON(text)
		return v, err == nil, err
	}
	at, err := o.locate(text, path)
	if at < 0 {
		return None, false, err
	}
	if o.builtAt != at+1 {
		o.builtAt = at + 1
		o.built, _ = o.Pool.ParseJSON(o.part(at)) // it was checked
	}
	return o.built, true, nil
}

func (o *JSONOutline) part(at int) string { return o.text[o.members[at].start:o.members[at].end] }

// locate gives the position in o.members, or -1. The last of a repeated key wins.
func (o *JSONOutline) locate(text string, path []string) (at int, err error) {
	if len(o.members) == 0 || text != o.text {
		o.Reset()
		r := NewJSONReader(text)
		if o.text, o.err = text, o.read(&r, ""); o.err == nil {
			o.err = r.End()
		}
	}
	if o.err != nil {
		return -1, o.err
	}
	for _, key := range path {
		i, end := at+1, o.members[at].next
		for at = -1; i < end; i = o.members[i].next {
			if o.members[i].key == key {
				at = i
			}
		}
		if at < 0 {
			break
		}
	}
	return at, nil
}

func (o *JSONOutline) read(r *JSONReader, key string) (err error) {
	opener, at := r.Peek(), len(o.members)
	o.members = append(o.members, outlined{key: key, start: r.pos})
	if opener != '{' {
		err = r.Skip()
	}
	for first, more := true, opener == '{'; more && err == nil; first = false {
		if key, more, err = r.NextKey(first); more {
			err = o.read(r, key)
		}
	}
	o.members[at].end, o.members[at].next = r.pos, len(o.members)
	return err
}
