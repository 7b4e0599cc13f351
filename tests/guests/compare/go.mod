module compare

go 1.18
