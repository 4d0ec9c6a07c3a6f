// Package web speaks HTTP and HTTPS. A host needs "connect" in the manifest.
package web

import (
	"cmp"
	"time"

	"saltern/salt"
	"saltern/salt/internal/host"
	http "saltern/salt/internal/wit/salt_module_http"
)

// Request needs only its URL.
type Request struct {
	// GET unless set. A dry run refuses all but GET, HEAD and OPTIONS.
	Method  string
	URL     string
	Headers map[string]string
	Body    []byte
	// PEM to trust in place of the machine's certificate authorities.
	Certificates string
	// Trusts any server at all, unless Certificates is set.
	InsecureSkipVerify bool
	// How long the server may stay silent; a minute unless set.
	Timeout time.Duration
}

// Response is a server's answer. Close its Body.
type Response struct {
	Status uint16
	// By their names in lower case.
	Headers map[string][]string
	Body    *salt.Reader
}

// Get sends a GET with nothing else set.
func Get(url string) (*Response, error) { return Request{URL: url}.Send() }

// Send gives no error for a status such as 404.
func (r Request) Send() (*Response, error) {
	trust := http.MakeTrustSystem()
	if r.Certificates != "" {
		trust = http.MakeTrustCertificates(r.Certificates)
	} else if r.InsecureSkipVerify {
		trust = http.MakeTrustAnyone()
	}
	response, err := host.Get(http.Send(http.Request{
		Method:  cmp.Or(r.Method, "GET"),
		Url:     r.URL,
		Headers: host.Pairs(r.Headers),
		Body:    r.Body,
		Trust:   trust,
		Timeout: cmp.Or(r.Timeout, time.Minute).Seconds(),
	}))
	if err != nil {
		return nil, err
	}
	headers := map[string][]string{}
	for _, header := range response.Headers {
		headers[header.F0] = append(headers[header.F0], header.F1)
	}
	return &Response{response.Status, headers, host.NewReader(response.Body)}, nil
}
