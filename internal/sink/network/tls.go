// TLS: an own CA and a client certificate. Fluent Bit keeps the names tls and
// tls.* to itself, hence the underscores.

package network

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"klogstitch.example/klogstitch/internal/options"
)

type tlsConfig struct {
	caFile, certFile, keyFile, serverName string
	verify                                bool
}

func (c *tlsConfig) options() []options.Option {
	return []options.Option{
		{Name: "tls_ca_file", Value: options.Text(&c.caFile),
			Help: "PEM certificates to trust in place of the system's"},
		{Name: "tls_cert_file", Value: options.Text(&c.certFile),
			Help: "A PEM client certificate, read again for each connection"},
		{Name: "tls_key_file", Value: options.Text(&c.keyFile),
			Help: "The client certificate's PEM key"},
		{Name: "tls_server_name", Value: options.Text(&c.serverName),
			Help: "The name to expect in the server's certificate, if not the endpoint's"},
		{Name: "tls_verify", Default: "on", Value: options.Bool(&c.verify),
			Help: "Check the server's certificate"},
	}
}

// TLS returns the client's TLS settings. For an endpoint that is not secure it
// returns nil, or an error if the options suggest that the user thinks it is.
func (c *Config) TLS(secure bool) (*tls.Config, error) {
	t := &c.tls
	if !secure {
		for _, o := range []Pair{{"tls_ca_file", t.caFile}, {"tls_cert_file", t.certFile}, {"tls_key_file", t.keyFile}, {"tls_server_name", t.serverName}} {
			if o.Value != "" {
				return nil, fmt.Errorf("option %s needs an endpoint with TLS: https://, or tls:// for forward", o.Name)
			}
		}
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: t.serverName, InsecureSkipVerify: !t.verify}
	if t.caFile != "" {
		pem, err := os.ReadFile(t.caFile)
		if err != nil {
			return nil, fmt.Errorf("option tls_ca_file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("option tls_ca_file: %s holds no PEM certificate", t.caFile)
		}
	}
	if (t.certFile == "") != (t.keyFile == "") {
		return nil, errors.New("options tls_cert_file and tls_key_file need each other")
	}
	if t.certFile != "" {
		if _, err := t.clientCertificate(nil); err != nil {
			return nil, err
		}
		config.GetClientCertificate = t.clientCertificate
	}
	return config, nil
}

func (c *tlsConfig) clientCertificate(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	certificate, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return nil, fmt.Errorf("options tls_cert_file and tls_key_file: %w", err)
	}
	return &certificate, nil
}
