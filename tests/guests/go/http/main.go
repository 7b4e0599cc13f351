// Command http serves itself a large echo over loopback.
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Write(must(io.ReadAll(r.Body)))
	}))
	client := http.Client{Transport: &http.Transport{}}
	sent := bytes.Repeat([]byte("0123456789"), 30000)
	response := must(client.Post("http://"+listener.Addr().String(), "text/plain", bytes.NewReader(sent)))
	fmt.Println(response.Status, bytes.Equal(must(io.ReadAll(response.Body)), sent))
}
