package info

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gomca/gomca/mca"
)

// completer completes the value of the option that ends the words.
func completer(words []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		words := append([]string{"", ""}, words...)
		before, last := words[len(words)-2], words[len(words)-1]
		if last == "--tune" {
			return nil, cobra.ShellCompDirectiveDefault
		}
		// Completion must work while the user's settings are broken.
		r, err := mca.New(mca.Isolated())
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		defer r.Close()
		return slices.DeleteFunc(candidates(cmd.Context(), r, before, last), func(c string) bool {
			return !strings.HasPrefix(c, typed)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

func candidates(ctx context.Context, r *mca.Registry, before, last string) []string {
	switch last {
	case "--level", "-l":
		return strings.Split("123456789", "")
	case "--type", "-t":
		return slices.Clone(typeNames)
	case "--color":
		return slices.Clone(colorModes)
	case "--path":
		return pathNames()
	case "--param", "--params":
		return append(r.Frameworks(), all)
	}
	var words []string
	if before == "--param" || before == "--params" {
		words = []string{all, "base"}
	}
	for _, name := range r.Frameworks() {
		info, _ := r.Describe(ctx, name) // Without settings only a declaration can be at fault.
		if last == "--why" && info.Selects {
			words = append(words, name)
		}
		for _, c := range info.Components {
			if last == name && (before == "--mca" || before == "--param" || before == "--params") {
				words = append(words, c.Name)
			}
		}
		for _, p := range allParams(info) {
			switch {
			case last == "--mca" && !p.Constant && !p.Internal:
				words = append(words, cobra.CompletionWithDesc(p.FullName, p.Help))
			case before == "--mca" && last == p.FullName:
				for _, e := range p.Enumerators() {
					words = append(words, e.Name)
				}
			}
		}
	}
	return words
}
