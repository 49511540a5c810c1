package launch

import (
	"bytes"
	"os"
	"sync"
)

// eraseLine takes a terminal's cursor to the start of its line and clears it.
const eraseLine = "\r\x1b[K"

// sink merges streams into a file so that no line holds text from two of them.
// With one stream and no tags it changes nothing, so binary output is safe.
type sink struct {
	file *os.File

	mu    sync.Mutex
	owner *stream // whose unfinished line the file ends with, if any
	shown []byte  // that line, if the owner is live
	buf   []byte
}

// write adds text from a stream. A live stream's unfinished line, such as a
// prompt or a progress display, stays below the lines of other streams.
func (k *sink) write(s *stream, text []byte) error {
	if len(text) == 0 {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.buf = k.buf[:0]
	switch owner := k.owner; {
	case owner == nil || owner == s:
		k.add(s, text)
	case owner.live && len(k.shown) < maxLine:
		shown := k.shown
		k.buf, k.owner, k.shown = append(k.buf, eraseLine...), nil, nil
		k.add(s, text)
		k.endLine()
		k.add(owner, shown)
	default:
		k.endLine()
		k.add(s, text)
	}
	_, err := k.file.Write(k.buf)
	return err
}

func (k *sink) endLine() {
	if k.owner != nil {
		k.buf, k.owner, k.shown = append(k.buf, '\n'), nil, nil
	}
}

// add appends text to buf, with the stream's tag wherever a line starts or, on a
// terminal, starts over.
func (k *sink) add(s *stream, text []byte) {
	breaks := "\n"
	if s.live {
		breaks = "\r\n"
	}
	for len(text) > 0 {
		end := bytes.IndexAny(text, breaks) + 1
		if end == 0 {
			end = len(text)
		}
		piece := text[:end]
		text = text[end:]

		restarts := bytes.HasSuffix(k.shown, []byte("\r"))
		if restarts && piece[0] != '\n' && piece[0] != '\r' {
			k.shown, k.owner = k.shown[:0], nil
		}
		if k.owner == nil {
			k.buf = append(k.buf, s.tag...)
		}
		k.buf, k.owner = append(k.buf, piece...), s
		if piece[len(piece)-1] == '\n' {
			k.shown, k.owner = k.shown[:0], nil
		} else if s.live && len(k.shown) < maxLine {
			k.shown = append(k.shown, piece...)
		}
	}
}
