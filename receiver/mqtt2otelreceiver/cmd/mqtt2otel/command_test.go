package main

import (
	"strings"

	"github.com/spf13/cobra"
)

func execute(cmd *cobra.Command, stdin string, args ...string) (stdout, stderr string, err error) {
	var out, errOut strings.Builder
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&errOut)
	err = run(cmd)
	return out.String(), errOut.String(), err
}
