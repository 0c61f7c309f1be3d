package sandbox

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"github.com/azscale/azscale/internal/sandbox/arm"
)

// newCertificates makes an authority and a server certificate signed by it. The
// authority's key is then thrown away, so trusting it trusts this server alone.
func newCertificates() (caPEM []byte, server tls.Certificate, err error) {
	ca, err := issue(&x509.Certificate{
		Subject:  pkix.Name{CommonName: "azscale sandbox CA"},
		KeyUsage: x509.KeyUsageCertSign, IsCA: true, MaxPathLenZero: true,
	}, nil)
	if err != nil {
		return nil, server, err
	}
	names := []string{"localhost"}
	for _, service := range []string{"blob", "queue", "file", "table", "dfs", "web"} {
		names = append(names, "*."+service+"."+arm.StorageSuffix)
	}
	server, err = issue(&x509.Certificate{
		Subject:  pkix.Name{CommonName: "azscale sandbox"},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames: names, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}, &ca)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Leaf.Raw}), server, err
}

// issue makes a key and its certificate, which is self-signed if there is no issuer.
func issue(template *x509.Certificate, issuer *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.BasicConstraintsValid = true
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
