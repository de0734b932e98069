package statuspage

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"time"
)

//go:embed assets
var assets embed.FS

// contentPolicy lets no script run but our own, should markup ever get past the template.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'"

// NewHandler serves the page at / and its facts at /api/status. Only the workbench's routes can change anything.
func NewHandler(source Source) http.Handler {
	page := template.Must(template.New("page.html").Funcs(template.FuncMap{
		"number": number[int], "number64": number[int64], "count": count[int], "size": size, "ago": ago, "nextTry": nextTry,
		"phrases": phrases, "stamp": func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	}).ParseFS(assets, "assets/*.html"))

	// An error from a write means that the client has gone.
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		var html bytes.Buffer
		err := page.Execute(&html, newView(&source, parseSelection(r.URL.Query())))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = html.WriteTo(w)
	})
	mux.HandleFunc("GET /api/status", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		writeStatus(w, &source)
	})
	for _, name := range []string{"base.css", "page.css", "page.js", "icon.svg"} {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "assets/"+name) })
	}
	if source.Workbench != nil {
		source.Workbench(mux)
	} else {
		for _, path := range []string{"/workbench", "/api/topics", "/api/try", "/api/unblock"} {
			mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
				http.Error(w, "The workbench is off. To use it, set status_page.workbench: true.", http.StatusNotFound)
			})
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	})
}
