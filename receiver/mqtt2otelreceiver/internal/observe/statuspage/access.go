package statuspage

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// GuardHosts refuses a request whose Host is not localhost, an IP address or one of allowed. Without this, any web
// site could point its own name at this machine (DNS rebinding), and read the page through a visitor's browser.
func GuardHosts(next http.Handler, allowed []string) http.Handler {
	names := []string{"localhost"}
	for _, host := range allowed {
		names = append(names, hostName(host))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := hostName(r.Host)
		if !isAddress(name) && !slices.Contains(names, name) {
			text := fmt.Sprintf("The status page does not answer to the name %q. To allow it, add it to status_page.allowed_hosts.", name)
			http.Error(w, text, http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// hostName returns a host in lower case, without its port and without the final dot of a full name.
func hostName(host string) string {
	name := (&url.URL{Host: host}).Hostname()
	return strings.TrimSuffix(strings.ToLower(name), ".")
}

func isAddress(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil
}

// IsLoopback reports whether only this machine can reach a listener at addr.
func IsLoopback(addr net.Addr) bool {
	tcp, ok := addr.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}

// WriteRefusal answers a request that the server has refused. With a 401 it asks for a login, so that a browser shows its login box.
func WriteRefusal(w http.ResponseWriter, _ *http.Request, text string, status int) {
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="mqtt2otel", charset="UTF-8"`)
	}
	http.Error(w, text, status)
}
