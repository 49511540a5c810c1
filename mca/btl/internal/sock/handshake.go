package sock

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
)

// The handshake is three messages of fixed size. Each ends in an HMAC, under the
// job's secret, of its own name and of all that came before it.
//
//	hello      dialler:  magic, service, both ranks, a nonce
//	challenge  listener: a nonce; the HMAC proves the listener
//	proof      dialler:  nothing more; the HMAC proves the dialler
//
// A hello can be replayed, so its HMAC proves nothing. It lets the listener drop
// strangers after one read, and be patient with the rest.
const (
	magic         = "gomca/1"
	serviceAt     = len(magic)
	fromAt        = serviceAt + 1
	toAt          = fromAt + 4
	nonceAt       = toAt + 4
	nonceSize     = 16
	helloSize     = nonceAt + nonceSize + sha256.Size
	challengeSize = nonceSize + sha256.Size
)

var errStranger = errors.New("answered by another rank, job or program")

// transcript is a handshake so far.
type transcript struct {
	secret *[32]byte
	bytes  []byte
}

// seal adds a message's fields, and returns the whole message.
func (t *transcript) seal(name string, fields []byte) []byte {
	start := len(t.bytes)
	t.bytes = append(t.bytes, fields...)
	mac := hmac.New(sha256.New, t.secret[:])
	mac.Write([]byte(name))
	mac.Write(t.bytes)
	t.bytes = mac.Sum(t.bytes)
	return t.bytes[start:]
}

// receive reads a message and checks its HMAC.
func (t *transcript) receive(r io.Reader, name string, size int) ([]byte, error) {
	message := make([]byte, size)
	if _, err := io.ReadFull(r, message); err != nil {
		return nil, err
	}
	if !hmac.Equal(message, t.seal(name, message[:size-sha256.Size])) {
		return message, errStranger
	}
	return message, nil
}

func nonce() []byte {
	b := make([]byte, nonceSize)
	_, _ = rand.Read(b) // It never fails.
	return b
}

// greet makes sure that the listener is the given rank. It returns the proof,
// which the caller sends if it wants the connection.
func (c *Config) greet(conn io.ReadWriter, rank int) (proof []byte, err error) {
	t := transcript{secret: &c.Secret}
	fields := append([]byte(magic), byte(c.Service))
	fields = binary.LittleEndian.AppendUint32(fields, uint32(c.Rank))
	fields = binary.LittleEndian.AppendUint32(fields, uint32(rank))
	if _, err := conn.Write(t.seal("hello", append(fields, nonce()...))); err != nil {
		return nil, err
	}
	if _, err := t.receive(conn, "challenge", challengeSize); err != nil {
		return nil, err
	}
	return t.seal("proof", nil), nil
}

// hear reads a hello that is meant for this rank, and returns who claims to have
// sent it.
func (c *Config) hear(conn io.ReadWriter) (*transcript, int, error) {
	t := &transcript{secret: &c.Secret}
	hello, err := t.receive(conn, "hello", helloSize)
	if hello == nil || string(hello[:serviceAt]) != magic {
		return nil, 0, errStranger
	}
	from, to := int(binary.LittleEndian.Uint32(hello[fromAt:])), int(binary.LittleEndian.Uint32(hello[toAt:]))
	if err != nil || Service(hello[serviceAt]) != c.Service || to != c.Rank || from >= c.Size || from == c.Rank {
		// A rank that has lost its way takes a bad challenge for a final answer.
		_, _ = conn.Write(make([]byte, challengeSize))
		return nil, 0, errStranger
	}
	return t, from, nil
}

// challenge makes sure that the sender of a hello knows the secret.
func (t *transcript) challenge(conn io.ReadWriter) error {
	if _, err := conn.Write(t.seal("challenge", nonce())); err != nil {
		return err
	}
	_, err := t.receive(conn, "proof", sha256.Size)
	return err
}
