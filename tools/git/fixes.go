package git

import (
	"context"
	"fmt"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/notable"
	"localagent/core/text"
)

const (
	fixesOperation = "git.fixes"
	// fixesSearched is how many commits are looked at, and fixesRead how many of them are opened.
	fixesSearched, fixesRead = 1000, 60
)

// Fix is a past commit that changed tests and one file of code. Its texts are masked.
type Fix struct{ Subject, Path, Before, After string }

type fixesArgs struct{ code []string }

type fixes []Fix

func (f fixes) Text() string { return fmt.Sprint(len(f), " fixes") }

// Fixes lists the latest commits that changed tests and just one of some files, the newest first.
func Fixes(ctx context.Context, s *core.Session, code []string) ([]Fix, error) {
	return core.Do[fixes](ctx, s, fixesOperation, fixesArgs{code})
}

func describeFixes(_ context.Context, s *core.Session, args fixesArgs) (*core.Plan, error) {
	isCode := map[string]bool{}
	for _, name := range args.code {
		isCode[name] = true
	}
	return describeRead(s, ".", func(ctx context.Context, r *repository, target string) (core.Result, error) {
		commits, err := r.history(ctx, target, fmt.Sprint("--max-count=", fixesSearched), "--name-only", "--no-merges")
		var found fixes
		for _, commit := range commits {
			tested := slices.ContainsFunc(commit.Files, notable.IsTest)
			code := slices.DeleteFunc(commit.Files, func(name string) bool { return !isCode[name] })
			if !tested || len(code) != 1 || r.unreadable(r.prefix+code[0]) != "" {
				continue
			}
			var sides [2]string
			for i, revision := range []string{commit.Commit + "^", commit.Commit} {
				raw, err := r.git(ctx, "", "cat-file", "blob", revision+":"+r.prefix+code[0])
				if err != nil && !fault.Is(err, fault.Failed, fault.TooLarge) {
					return nil, err
				}
				sides[i] = s.Mask.Text(text.Plain([]byte(raw)))
			}
			// A side is missing where the commit made the file, or the clone is shallow.
			if sides[0] != "" && sides[1] != "" {
				found = append(found, Fix{s.Mask.Text(commit.Subject), code[0], sides[0], sides[1]})
			}
			if len(found) == fixesRead {
				break
			}
		}
		return found, err
	}), nil
}
