package sandbox

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Endpoint is all that a client needs to reach a running sandbox.
type Endpoint struct {
	// URL is https://127.0.0.1:PORT.
	URL string `json:"url"`
	// CA is the PEM certificate of the authority that signed the server's.
	CA string `json:"ca"`
	Credentials
}

// Server is a sandbox that listens on loopback.
type Server struct {
	*Sandbox
	// URL is https://127.0.0.1:PORT, and Host the same without the scheme.
	URL, Host string
	// CA is the PEM certificate of a throwaway authority that signed the server's.
	CA []byte

	http *http.Server
}

// Start serves a new sandbox over HTTPS on 127.0.0.1 until Close.
func Start(options Options) (*Server, error) {
	sandbox, err := New(options)
	if err != nil {
		return nil, err
	}
	ca, certificate, err := newCertificates()
	if err != nil {
		return nil, fmt.Errorf("making the sandbox's certificate: %w", err)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(options.Port)))
	if err != nil {
		return nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	host := listener.Addr().String()
	server := &Server{Sandbox: sandbox, URL: "https://" + host, Host: host, CA: ca, http: &http.Server{
		Handler:           closingForAzurerm(sandbox),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(cmp.Or(options.Log, io.Discard), "sandbox: ", 0),
	}}
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	go server.http.Serve(tls.NewListener(listener, config)) //nolint:errcheck // it ends only by Close
	return server, nil
}

// closingForAzurerm ends each of azurerm's connections after one request. It opens a new one for every
// request and closes none, so polling without pauses would use up the file descriptors of both processes.
func closingForAzurerm(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.UserAgent(), "go-azure-sdk") {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

// Endpoint returns what a client needs to reach the server.
func (s *Server) Endpoint() Endpoint {
	return Endpoint{URL: s.URL, CA: string(s.CA), Credentials: s.Credentials}
}

// Client returns an HTTP client that trusts the server and nothing else.
func (s *Server) Client() *http.Client { return s.Endpoint().client() }

// Close stops listening and drops every connection. The record can still be read.
func (s *Server) Close() error { return s.http.Close() }
