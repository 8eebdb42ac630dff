package upload

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// pages passes visit each page of a listing of dir, until it says to stop.
func (b *Bucket) pages(ctx context.Context, dir string, input s3.ListObjectsV2Input, visit func(*s3.ListObjectsV2Output) bool) error {
	input.Bucket = &b.name
	input.Prefix = aws.String(b.prefix + dir)
	pages := s3.NewListObjectsV2Paginator(b.client, &input, func(o *s3.ListObjectsV2PaginatorOptions) { o.StopOnDuplicateToken = true })
	for more := true; more && pages.HasMorePages(); {
		if err := b.request(ctx, dir, 0, func(ctx context.Context) error {
			page, err := pages.NextPage(ctx)
			more = err == nil && visit(page)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// Logs returns the id of every log under the prefix. Whatever else is there is not Reel's.
func (b *Bucket) Logs(ctx context.Context) (logs []string, err error) {
	err = b.pages(ctx, "", s3.ListObjectsV2Input{Delimiter: aws.String("/")}, func(page *s3.ListObjectsV2Output) bool {
		for _, dir := range page.CommonPrefixes {
			if id := strings.TrimSuffix(strings.TrimPrefix(aws.ToString(dir.Prefix), b.prefix), "/"); validLog(id) {
				logs = append(logs, id)
			}
		}
		return true
	})
	return logs, err
}

// List returns a log's objects in order, each with its newest copy, and the names
// in its folder that are not those of objects.
func (b *Bucket) List(ctx context.Context, log string) (objects []Object, strays []string, err error) {
	return b.list(ctx, log, 0, 0)
}

// list starts at frame from, and stops once it has more than enough objects, unless that is 0.
func (b *Bucket) list(ctx context.Context, log string, from uint64, enough int) (objects []Object, strays []string, err error) {
	var input s3.ListObjectsV2Input
	if enough > 0 {
		input.StartAfter = aws.String(b.prefix + stem(log, from))
		input.MaxKeys = aws.Int32(16)
	}
	err = b.pages(ctx, log+"/", input, func(page *s3.ListObjectsV2Output) bool {
		for _, entry := range page.Contents {
			name := strings.TrimPrefix(aws.ToString(entry.Key), b.prefix)
			o, ok := parseName(name)
			o.SizeBytes = aws.ToInt64(entry.Size)
			o.Uploaded = aws.ToTime(entry.LastModified)
			switch n := len(objects); {
			case !ok && !strings.HasSuffix(name, "/"):
				strays = append(strays, name)
			case !ok, o.First < from:
			case n > 0 && objects[n-1].First == o.First:
				objects[n-1] = o
			default:
				objects = append(objects, o)
			}
		}
		return enough == 0 || len(objects) <= enough
	})
	return objects, strays, err
}
