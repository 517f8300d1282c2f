package api

import "time"

// FileType tells files from directories.
type FileType string

// The types of a File.
const (
	TypeFile      FileType = "file"      // Whatever Salt's file_list gives, even if it cannot be served.
	TypeDirectory FileType = "directory" // What dir_list gives, and every parent of a listed name.
)

// File is a file or a directory of an environment. One path can be both.
type File struct {
	// Path is relative to the environment's root.
	Path string   `json:"path" example:"web/init.sls"`
	Type FileType `json:"type"`
	// Size is a file's number of bytes, or a directory's number of entries.
	Size *int64 `json:"size" example:"412"`
	// Time is the time of the last change, to the second; in git, that of the last commit that touched the path.
	Time *time.Time `json:"time"`
	// ETag is the SHA-256 of a file's content, or over a directory's children, in hex. It is the same on every master.
	ETag *string `json:"etag" example:"5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03"`
	// Backend is the one that serves the file, or else the first that lists the name.
	Backend *string `json:"backend" example:"roots"`
	// Served is there, and false, only for a name that Salt lists and cannot serve, such as a dangling link.
	Served *bool `json:"served,omitempty"`
}

// FileList is a page of a directory's entries, ordered by the bytes of their paths.
type FileList struct {
	Saltenv string `json:"saltenv" example:"base"`
	// Path is what was listed. It is empty for the environment's root.
	Path string `json:"path" example:"web"`
	// ETag is that of what was listed, whole.
	ETag  *string `json:"etag"`
	Items []File  `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
	// Warnings say what in the environment could not be described, and how to mend that. There are at most 20.
	Warnings []string `json:"warnings"`
	// Unread names the environment's directories that could not be read whole, with an empty path for its root.
	// A file that is not listed below one of them may still exist. It is absent when there are none.
	Unread []string `json:"unread,omitempty"`
}

// Environment is one of the file server's environments.
type Environment struct {
	// Saltenv is its name. The name __env__ means that any other name is answered too.
	Saltenv string `json:"saltenv" example:"base"`
	// Backends are those that offer it, in the order in which they shadow each other. It is empty if they are not known.
	Backends []string `json:"backends" example:"roots,gitfs"`
}

// EnvironmentList is a page of environments, ordered by name.
type EnvironmentList struct {
	Items []Environment `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
}

// SLS is a state file, under the name that state.apply and top files use.
type SLS struct {
	Name string `json:"name" example:"web"`
	// Path is the file that Salt reads for the name: web.sls comes before web/init.sls.
	Path string `json:"path" example:"web/init.sls"`
}

// SLSList is a page of an environment's state files, ordered by name.
type SLSList struct {
	Items []SLS `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
}
