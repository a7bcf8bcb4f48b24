package git

import (
	"context"
	"strconv"
	"strings"
)

// blobs returns the content of each object that is no larger than limit, as far
// as they fit in one answer.
func (r *repository) blobs(ctx context.Context, objects []string, limit int) (map[string][]byte, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	sizes, err := r.git(ctx, strings.Join(objects, "\n")+"\n", "cat-file", "--batch-check")
	if err != nil {
		return nil, err
	}
	var wanted strings.Builder
	room := maxOutput / 2
	for header := range strings.Lines(sizes) {
		if object, size, ok := blobHeader(header); ok && size <= min(limit, room) {
			wanted.WriteString(object + "\n")
			room -= size + len(header) + 1
		}
	}
	out, err := r.git(ctx, wanted.String(), "cat-file", "--batch")
	contents := map[string][]byte{}
	for out != "" {
		header, rest, _ := strings.Cut(out, "\n")
		object, size, ok := blobHeader(header)
		if !ok || size >= len(rest) {
			break
		}
		contents[object], out = []byte(rest[:size]), rest[size+1:]
	}
	return contents, err
}

func blobHeader(line string) (object string, size int, ok bool) {
	fields := strings.Fields(line)
	if len(fields) != 3 || fields[1] != "blob" {
		return "", 0, false
	}
	size, err := strconv.Atoi(fields[2])
	return fields[0], size, err == nil
}
