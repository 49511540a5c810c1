// Wordcount counts the words in all the files under a directory, and prints the
// commonest.
//
//	mcarun -n 4 ./examples/wordcount "$(go env GOROOT)/src"
//
// It is a map and a reduce: each rank counts some of the files, and then adds up
// all ranks' counts for the words that hash to it.
//
// A word is a run of ASCII letters, digits and bytes from outside ASCII, so the
// counts are those of
//
//	find DIR -type f -exec grep -ah '' {} + | tr -cs 'A-Za-z0-9\200-\377' '\n' | sort | uniq -c
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gomca/gomca/mpi"
)

var top = flag.Uint("top", 20, "print the `N` commonest words, or all if 0")

type tally struct {
	Word  string
	Count int
}

func main() {
	flag.Parse()
	mpi.Main(run)
}

func run(ctx context.Context, world *mpi.Comm) (err error) {
	if flag.NArg() != 1 {
		return errors.New("usage: wordcount [-top N] DIR")
	}
	var files []string
	if world.Rank() == 0 {
		if files, err = list(flag.Arg(0)); err != nil {
			return err
		}
	}
	if files, err = mpi.BcastValue(ctx, world, files, 0); err != nil {
		return err
	}

	counts := make(map[string]*int)
	for i := world.Rank(); i < len(files); i += world.Size() {
		if err := count(files[i], counts); err != nil {
			return err
		}
	}
	totals, err := shuffle(ctx, world, counts)
	if err != nil {
		return err
	}

	// A word that is among the commonest overall is among its owner's too.
	lists, err := mpi.GatherValue(ctx, world, commonest(totals), 0)
	if err != nil || world.Rank() != 0 {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	for _, t := range commonest(slices.Concat(lists...)) {
		fmt.Fprintf(out, "%7d %s\n", t.Count, t.Word)
	}
	return out.Flush()
}

// list returns the regular files under dir, which may itself be a symbolic link.
func list(dir string) (files []string, err error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	err = filepath.WalkDir(dir+"/", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, path)
		}
		return err
	})
	return files, err
}

// count adds a file's words to counts. The pointers let it find a known word
// without making a string of it.
func count(path string, counts map[string]*int) error {
	text, err := os.ReadFile(path)
	for word := range bytes.FieldsFuncSeq(text, separates) {
		if n := counts[string(word)]; n != nil {
			*n++
		} else {
			counts[string(word)] = new(1)
		}
	}
	return err
}

func separates(r rune) bool {
	return r < '0' || '9' < r && r < 'A' || 'Z' < r && r < 'a' || 'z' < r && r < 0x80
}

// shuffle sends each word's count to the rank that owns the word, and returns the
// totals for this rank's words.
func shuffle(ctx context.Context, world *mpi.Comm, counts map[string]*int) ([]tally, error) {
	shares := make([][]tally, world.Size())
	for word, n := range counts {
		owner := int(crc32.ChecksumIEEE([]byte(word))) % world.Size()
		shares[owner] = append(shares[owner], tally{word, *n})
	}
	var received [][]tally
	for owner, share := range shares {
		lists, err := mpi.GatherValue(ctx, world, share, owner)
		if err != nil {
			return nil, err
		}
		received = append(received, lists...)
	}
	sums := make(map[string]int)
	for _, t := range slices.Concat(received...) {
		sums[t.Word] += t.Count
	}
	var totals []tally
	for word, n := range sums {
		totals = append(totals, tally{word, n})
	}
	return totals, nil
}

// commonest sorts tallies by falling count, and keeps those that -top asks for.
func commonest(tallies []tally) []tally {
	slices.SortFunc(tallies, func(a, b tally) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Word, b.Word))
	})
	if *top > 0 && *top < uint(len(tallies)) {
		return tallies[:*top]
	}
	return tallies
}
