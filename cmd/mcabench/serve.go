package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"path/filepath"

	"github.com/gomca/gomca/internal/trial"
)

// serve takes the samples that the driver under bench/ asks for, and sleeps
// between them. dir holds the driver's socket and the probe's file.
func (r *runner) serve(ctx context.Context, dir string) (err error) {
	if r.size == 2 {
		if r.probe, err = openProbe(filepath.Join(dir, "probe"), r.rank); err != nil {
			return err
		}
	}
	driver, err := new(net.Dialer).DialContext(ctx, "unix", filepath.Join(dir, "socket"))
	if err != nil {
		return err
	}
	defer driver.Close()
	lines := bufio.NewScanner(driver)
	for lines.Scan() {
		req, err := trial.ParseRequest(lines.Text())
		if err != nil {
			return err
		}
		s, err := r.sample(ctx, req)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintln(driver, s); err != nil {
			return err
		}
	}
	return lines.Err()
}
