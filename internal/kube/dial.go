// Failed gRPC dials, which do not say whether they were for etcd.

package kube

import (
	"bytes"

	"klogstitch.example/klogstitch/internal/scan"
)

var (
	etcdPorts  = []string{"2379", ":23790", ":4001", ":4002"} // also 12379 and the like; its proxy's; kOps' two
	otherPorts = []string{":4317", ":8131", ":50051"}         // OTLP, Konnectivity, the port of gRPC's examples
)

func readDial(s *Statement, _, rest []byte) {
	target, reason, _ := bytes.Cut(rest, []byte("}. Err"))
	address, serverName := dialedAddress(target)
	switch {
	case len(reason) == 0, scan.Contains(reason, " canceled"), scan.Contains(reason, "use of closed network connection"): // the server hung up itself
	case scan.Contains(reason, expiredCertificate):
		s.Condition, s.Subject = CertificateExpired, address
	case isForEtcd(bytes.TrimSuffix(address, []byte("/")), serverName):
		s.Condition, s.Subject = EtcdUnreachable, address
	}
}

// dialedAddress reads what follows the brace in {Addr: "host:2379", ServerName: "host", …},
// {\n "Addr": "host:2379", …} and {host:2379 host <nil> 0 <nil>}.
func dialedAddress(target []byte) (address, serverName []byte) {
	if quoted, ok := scan.After(target, `: "`); ok {
		serverName, _ = scan.After(quoted, "ServerName")
		serverName, _ = scan.After(serverName, `: "`)
		return scan.Until(quoted, '"'), scan.Until(serverName, '"')
	}
	address, target = scan.Cut(target, ' ')
	return address, scan.Until(target, ' ')
}

// isForEtcd also goes by the server's name, since gRPC may have resolved it
// to the address. An unknown port counts only on loopback, where test
// servers and local proxies put etcd.
func isForEtcd(address, serverName []byte) bool {
	isLocal := isLoopback(address) && (len(serverName) == 0 || isLoopback(serverName))
	return !scan.HasAnySuffix(address, otherPorts...) && (namesEtcd(address) || namesEtcd(serverName) || isLocal)
}

func namesEtcd(address []byte) bool {
	for word := range bytes.FieldsFuncSeq(address, func(r rune) bool { return r < 'a' || r > 'z' }) {
		if string(word) == "kine" {
			return true
		}
	}
	return scan.Contains(address, "etcd") || scan.HasAnySuffix(address, etcdPorts...)
}

func isLoopback(address []byte) bool {
	if rest, ok := scan.After(address, "://"); ok {
		address = rest
	}
	host := scan.Until(address, ':')
	isIPv4 := scan.HasPrefix(host, "127.") && len(bytes.Trim(host, "0123456789.")) == 0
	return isIPv4 || string(host) == "localhost" || string(address) == "::1" || scan.HasPrefix(address, "[::1]")
}
