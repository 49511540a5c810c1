package mad_test

import (
	"testing"

	"github.com/gomca/gomca/internal/testenv"
)

func TestTheManualQuotesTheExamples(t *testing.T) {
	testenv.Quotes(t, "../docs/mad.md", "example_test.go")
}
