# The compatibility promise. `make test` checks every release that testdata/releases lists.

.PHONY: record-release

# Run this on the commit that is released, and commit the new folder.
record-release:
	$(if $(RELEASE),,$(error Name the release, as in make record-release RELEASE=0.3))
	go test $(RECEIVER)/cmd/mqtt2otel -count=1 -run '^TestRecordRelease$$' -record-release $(RELEASE)
