package hivemq

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Copy says what a file is if HiveMQ does not read it.
type Copy string

// The kinds of files that lie beside a real config.
const (
	// Sample is a config that comes with an extension, to be copied and changed.
	Sample Copy = "sample"
	Backup Copy = "backup"
)

// These match a path in lower case, with slashes.
var (
	samplePath = regexp.MustCompile(`(^|/)(example|sample|template)s?/|(^|[^a-z])(example|sample|template)s?[^/a-z][^/]*$`)
	backupPath = regexp.MustCompile(`(^|[^a-z])(backups?|bak|copy|old|orig)[^a-z]`)
)

// configFile is what a file's place tells about its entries.
type configFile struct {
	path string
	copy Copy
	// disabledBy is the path of the extension's DISABLED file, if it has one.
	disabledBy string
}

// inspectFile judges only the part of path that is below root, so that a user can name a folder of samples on purpose.
func inspectFile(root, path string) configFile {
	file := configFile{path: path}
	folder := filepath.Dir(path)
	extensionFolder := folder
	absolute, _ := filepath.Abs(folder) // On an error, the folder is taken not to be conf.
	inConf := filepath.Base(absolute) == "conf"
	if inConf {
		extensionFolder = filepath.Join(folder, "..")
	}
	if marker := filepath.Join(extensionFolder, "DISABLED"); exists(marker) {
		file.disabledBy = marker
	}

	below, _ := filepath.Rel(root, path) // path was made from root.
	below = strings.ToLower(filepath.ToSlash(below))
	switch {
	case samplePath.MatchString(below):
		file.copy = Sample
	case backupPath.MatchString(below):
		file.copy = Backup
	case inConf && filepath.Base(path) != "config.xml" && exists(filepath.Join(folder, "config.xml")):
		// In conf, an extension reads config.xml alone.
		file.copy = Backup
	}
	return file
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// standing orders the entries that have one ID by how likely each is to be the one that dropped messages.
type standing int

const (
	running standing = iota
	// A disabled entry or a backup may have been running when the log was written.
	disabled
	backedUp
	neverRan
)

func (e *Entry) standing() standing {
	switch {
	case e.Copy == Sample:
		return neverRan
	case e.Copy == Backup:
		return backedUp
	case e.Disabled:
		return disabled
	}
	return running
}
