{{ '/etc/passwd' | file_hashsum }}
