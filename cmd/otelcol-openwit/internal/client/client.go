// Package client lets subcommands talk to a running Openwit over HTTP.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/pflag"
	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/exit"
	"github.com/openwit/openwit/internal/env"
)

// Protobuf is the content type of OTLP/HTTP's binary encoding.
const Protobuf = "application/x-protobuf"

const maxErrorBytes = 64 << 10

// Client addresses one of Openwit's HTTP listeners.
type Client struct {
	// Address is host:port or a URL.
	Address string
	// Token is the bearer token; "" stands for OPENWIT_TOKEN.
	Token string
}

// AddFlags lets the command line set the address and the token. The token's default is not given
// to the flag, because help prints it.
func (c *Client) AddFlags(flags *pflag.FlagSet, address, variable string) {
	flags.StringVar(&c.Address, "address", address, "the server's host:port or URL, as in "+variable)
	flags.StringVar(&c.Token, "token", "", "the bearer token (default: OPENWIT_TOKEN)")
}

// URL turns an address that a server listens on into a URL that reaches it.
func URL(address string) string {
	if strings.Contains(address, "://") {
		return strings.TrimSuffix(address, "/")
	}
	return "http://" + Reachable(address)
}

// Reachable replaces an address's "every interface" with localhost.
func Reachable(address string) string {
	host, port, err := net.SplitHostPort(address)
	if err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return net.JoinHostPort("localhost", port)
	}
	return address
}

// Post returns the body of a successful reply, or an error with the server's own message.
func (c *Client) Post(ctx context.Context, path, contentType string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, URL(c.Address)+path, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("%w: the address %q is neither host:port nor a URL", exit.ErrUsage, c.Address)
	}
	request.Header.Set("Content-Type", contentType)
	if token := strings.TrimSpace(cmp.Or(c.Token, env.Token())); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if ctx.Err() != nil && err != nil {
		return nil, errors.New("interrupted")
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%w at %s: %w; start it, or give its --address", exit.ErrNoAccess, request.URL.Host, failure.Err)
	}
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	message := messageOf(response)
	switch response.StatusCode {
	case http.StatusUnauthorized:
		return nil, fmt.Errorf("%w at %s: the token is missing or wrong; set OPENWIT_TOKEN or give --token", exit.ErrNoAccess, request.URL.Host)
	case http.StatusForbidden, http.StatusNotFound:
		return nil, fmt.Errorf("%w at %s%s: %s", exit.ErrNoAccess, request.URL.Host, request.URL.Path, message)
	default:
		return nil, errors.New(message)
	}
}

// messageOf reads the error of either the SQL API or OTLP.
func messageOf(response *http.Response) string {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	var status spb.Status
	if response.Header.Get("Content-Type") == Protobuf && proto.Unmarshal(body, &status) == nil {
		return cmp.Or(status.GetMessage(), response.Status)
	}
	var reply struct{ Error struct{ Message string } }
	if json.Unmarshal(body, &reply) == nil && reply.Error.Message != "" {
		return reply.Error.Message
	}
	return response.Status
}
