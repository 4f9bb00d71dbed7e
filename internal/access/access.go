// Package access decides who may use Openwit's listeners. With a token, a request must carry it.
// Without one, a request must be addressed to this machine and must not come from a foreign web
// page, since a browser lets any site send requests to loopback.
package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// The two kinds of refusal.
var (
	// ErrToken marks a request whose bearer token is missing or wrong.
	ErrToken = errors.New("unauthenticated")
	// ErrForeign marks a request whose Host or Origin is not this machine's.
	ErrForeign = errors.New("forbidden")
)

// Policy is the access rule of one listener. The zero Policy admits local clients only.
type Policy struct {
	// Token, if set, is all that is checked.
	Token string
	// AllowedHosts are the names, besides loopback, that a Host or Origin may have when there is
	// no token. "*.example.com" stands for its subdomains, and "*" for every name.
	AllowedHosts []string
	// AllowUnauthenticated says that the listener is meant to be reached from other machines
	// without a token, so any IP address will do as a Host. Names must still be listed: a foreign
	// site can point its own name at this machine, but cannot have its address as an origin.
	AllowUnauthenticated bool
}

// check judges a request by its Authorization, Host and Origin headers.
func (p Policy) check(authorization, host, origin string) error {
	if p.Token != "" {
		return p.checkToken(authorization)
	}
	name := hostName(host)
	if !p.knows(name) && (!p.AllowUnauthenticated || !isAddress(name)) {
		return fmt.Errorf("%w: Host %.100q is not this machine; use localhost, list the name under allowed_hosts, or set OPENWIT_TOKEN",
			ErrForeign, host)
	}
	if origin == "" {
		return nil
	}
	page, err := url.Parse(origin)
	if err == nil && page.Host != "" && (strings.EqualFold(page.Host, host) || p.knows(hostName(page.Host))) {
		return nil
	}
	return fmt.Errorf("%w: Origin %.100q is a foreign site; list its name under allowed_hosts, or set OPENWIT_TOKEN",
		ErrForeign, origin)
}

func (p Policy) checkToken(authorization string) error {
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return fmt.Errorf("%w: send the header \"Authorization: Bearer <token>\"", ErrToken)
	}
	// Digests have one length, so the comparison's time tells nothing about the token's.
	got, want := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(strings.TrimSpace(p.Token)))
	if subtle.ConstantTimeCompare(got[:], want[:]) != 1 || strings.TrimSpace(token) == "" {
		return fmt.Errorf("%w: the bearer token is wrong", ErrToken)
	}
	return nil
}

func (p Policy) knows(name string) bool {
	return isLoopback(name) || slices.ContainsFunc(p.AllowedHosts, func(pattern string) bool {
		pattern = hostName(pattern)
		return pattern == "*" || pattern == name || strings.HasPrefix(pattern, "*.") && strings.HasSuffix(name, pattern[1:])
	})
}

// CheckListener refuses an endpoint that other machines could reach with no authentication,
// unless the configuration allows that outright. It resolves no names: any but localhost counts
// as reachable.
func CheckListener(endpoint string, authenticated, allowUnauthenticated bool) error {
	host, _, err := net.SplitHostPort(endpoint)
	if err != nil {
		return fmt.Errorf("endpoint %q must be host:port, with no scheme or path", endpoint)
	}
	if authenticated || allowUnauthenticated || isLoopback(hostName(host)) {
		return nil
	}
	return fmt.Errorf("endpoint %q is open to other machines with no authentication: "+
		"set OPENWIT_TOKEN, bind to localhost, or accept that with allow_unauthenticated: true", endpoint)
}

// hostName strips the port, brackets and final dot from a host, and folds its case.
func hostName(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return strings.ToLower(strings.TrimSuffix(strings.Trim(host, "[]"), "."))
}

func isLoopback(name string) bool {
	address, err := netip.ParseAddr(name)
	return name == "localhost" || err == nil && address.IsLoopback()
}

func isAddress(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil
}
