secret: s3
