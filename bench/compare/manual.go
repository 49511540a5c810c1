package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/gomca/gomca/internal/trial"
)

// writeManual puts all the saved samples into docs/performance.md and its plots.
func writeManual(root string, more map[string]string) error {
	var summary, losses, tables strings.Builder
	summary.WriteString("| Work | Target | Cores | Cases | Geometric mean | Against multiple | Worst case |\n|---|---|---|--:|--:|--:|---|\n")
	for _, s := range sections() {
		rs, err := load(samplesFile(root, s))
		if err != nil {
			return err
		}
		rows := rs.rows()
		writeSummary(&summary, s, rows, len(rs.cases))
		if len(rows) == 0 {
			continue
		}
		for _, pair := range cliffs(rows) {
			fmt.Fprintf(&losses, "- %s: %s.\n", s.title, describeCliff(pair))
		}
		fmt.Fprintf(&tables, "### %s\n\n", s.title)
		if s.plotted {
			file := "performance/" + s.name + ".png"
			if err := drawTimes(filepath.Join(root, "docs", file), rows); err != nil {
				return err
			}
			fmt.Fprintf(&tables, "![Time against size, for gomca and the best peer](%s)\n\n", file)
		}
		writeTable(&tables, rs, rows)
	}
	if losses.Len() == 0 {
		losses.WriteString("None.\n")
	}

	path := filepath.Join(root, "docs", "performance.md")
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	page := string(file)
	more["summary"], more["cliffs"], more["tables"] = summary.String(), losses.String(), tables.String()
	for name, text := range more {
		if page, err = splice(page, name, text); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return os.WriteFile(path, []byte(page), 0o666)
}

// splice replaces what stands between a pair of markers.
func splice(page, name, text string) (string, error) {
	begin, end := "<!-- begin "+name+" -->\n", "<!-- end "+name+" -->"
	head, rest, found := strings.Cut(page, begin)
	_, tail, ended := strings.Cut(rest, end)
	if !found || !ended {
		return "", fmt.Errorf("there is no %q with a %q after it", begin, end)
	}
	return head + begin + "\n" + strings.TrimSpace(text) + "\n\n" + end + tail, nil
}

func writeSummary(out *strings.Builder, s section, rows []row, cases int) {
	title, target := s.title, s.target
	if len(rows) == 0 {
		fmt.Fprintf(out, "| %s | %s | | 0 | not measured | | |\n", title, target)
	}
	for _, d := range distances {
		if sum := summarize(rows, at(d)); sum.rows > 0 {
			fmt.Fprintf(out, "| %s | %s | %s | %d of %d | **%s** | %s | %s, %s |\n", title, target, d, sum.rows, cases,
				times(sum.mean), times(sum.meanMultiple), times(sum.worst.ratio()), label(sum.worst.Case))
			title, target = "", ""
		}
	}
}

// writeTable folds a long table away.
func writeTable(out *strings.Builder, rs *results, rows []row) {
	const long = 10
	fmt.Fprintf(out, "Samples: %s.\n\n", rs.distances())
	if len(rows) > long {
		fmt.Fprintf(out, "<details><summary>All %d rows</summary>\n\n", len(rows))
		defer out.WriteString("</details>\n\n")
	}
	out.WriteString("| Case | Cores | gomca | Best peer | Its mode | Ratio | Against multiple |\n|---|---|--:|--:|---|--:|--:|\n")
	for _, r := range rows {
		fmt.Fprintf(out, "| %s |\n", strings.Join(r.columns(), " | "))
	}
	out.WriteString("\n")
}

// describeHost names the hardware and the versions that take part.
func describeHost(ctx context.Context, w *workshop) (string, error) {
	var facts []string
	for _, q := range []struct {
		pattern string
		argv    []string
	}{
		{`Model name:\s*(.*)`, []string{"env", "LC_ALL=C", "lscpu"}},
		{`CPU family:\s*(.*)`, []string{"env", "LC_ALL=C", "lscpu"}},
		{`(\d+\.\d+)`, []string{"uname", "-r"}},
		{`(\d+\.\d+\.\d+)`, []string{w.libraries[openMPI].launcher, "--version"}},
		{`Version:\s*(\S+)`, []string{w.libraries[mpich].launcher, "--version"}},
	} {
		out, err := output(exec.CommandContext(ctx, q.argv[0], q.argv[1:]...))
		if err != nil {
			return "", err
		}
		match := append(regexp.MustCompile(q.pattern).FindStringSubmatch(out), "", "(unknown)")
		facts = append(facts, match[1])
	}
	return fmt.Sprintf("Measured on %d CPUs (%s, family %s), with Linux %s, Go %s, Open MPI %s and MPICH %s.", runtime.NumCPU(),
		facts[0], facts[1], facts[2], strings.TrimPrefix(runtime.Version(), "go"), facts[3], facts[4]), nil
}

func describeCliff(pair [2]row) string {
	return fmt.Sprintf("with the cores %s, %s takes %s, and %v only %s", pair[0].distance, label(pair[0].Case),
		trial.Time(pair[0].ours.time), pair[1].Size, trial.Time(pair[1].ours.time))
}
