package mad

import "fmt"

// Status is the status word of a reply. Any but zero is an error, which
// [errors.As] finds, and [errors.Is] matches against the constants.
type Status uint16

// The conditions that a status reports. Those of the subnet administrator have
// other meanings in other classes.
const (
	StatusBusy                 Status = 1 << 0
	StatusRedirect             Status = 1 << 1
	StatusBadVersion           Status = 1 << 2
	StatusUnsupportedMethod    Status = 2 << 2
	StatusUnsupportedAttribute Status = 3 << 2
	StatusInvalidValue         Status = 7 << 2

	StatusSANoResources       Status = 1 << 8
	StatusSAInvalidRequest    Status = 2 << 8
	StatusSANoRecords         Status = 3 << 8
	StatusSATooManyRecords    Status = 4 << 8
	StatusSAInvalidGID        Status = 5 << 8
	StatusSATooFewComponents  Status = 6 << 8
	StatusSADenied            Status = 7 << 8
	statusCode, statusOfClass Status = 7 << 2, 0xff << 8
)

var statusParts = [...]Status{StatusBusy, StatusRedirect, statusCode, statusOfClass}

// Is reports whether s includes the condition that target names.
func (s Status) Is(target error) bool {
	t, ok := target.(Status)
	for _, part := range statusParts {
		ok = ok && (t&part == 0 || t&part == s&part)
	}
	return ok && t != 0
}

// Error returns the number, and what it means in every class.
func (s Status) Error() string { return s.describe(0) }

func (s Status) describe(c Class) string {
	text := fmt.Sprintf("MAD status %#04x", uint16(s))
	for _, part := range statusParts {
		if meaning := (s & part).meaning(); meaning != "" && (part != statusOfClass || c == ClassSA) {
			text += ", " + meaning
		}
	}
	return text
}

func (s Status) meaning() string {
	return map[Status]string{
		StatusBusy:                 "busy",
		StatusRedirect:             "redirected",
		StatusBadVersion:           "unsupported class or version",
		StatusUnsupportedMethod:    "unsupported method",
		StatusUnsupportedAttribute: "unsupported attribute",
		StatusInvalidValue:         "invalid value or modifier",
		StatusSANoResources:        "out of resources",
		StatusSAInvalidRequest:     "invalid request",
		StatusSANoRecords:          "no such record",
		StatusSATooManyRecords:     "too many records",
		StatusSAInvalidGID:         "invalid GID",
		StatusSATooFewComponents:   "too few components",
		StatusSADenied:             "request denied",
	}[s]
}
