// Package e2e tests the real program from outside: it unpacks the archive that `make dist` makes,
// starts it in temporary folders, and talks to it on loopback as a user would.
package e2e
