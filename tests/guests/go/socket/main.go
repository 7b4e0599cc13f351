// Command socket echoes more than a socket's buffers hold over loopback, through Go's poller.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"syscall"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	client := must(net.Dial("tcp", listener.Addr().String())).(*net.TCPConn)
	server := must(listener.Accept())
	client.SetReadDeadline(time.Now().Add(time.Millisecond))
	_, err := client.Read(make([]byte, 1))
	fmt.Println("timed out", errors.Is(err, os.ErrDeadlineExceeded))
	client.SetReadDeadline(time.Time{})

	sent := bytes.Repeat([]byte("0123456789"), 30000)
	client.SetWriteBuffer(1 << 16)
	go func() {
		must(client.Write(sent))
		client.CloseWrite()
	}()
	go func() {
		must(io.Copy(server, server))
		server.Close()
	}()
	fmt.Println("echoed", bytes.Equal(must(io.ReadAll(client)), sent))

	listener.Close()
	_, err = net.Dial("tcp", listener.Addr().String())
	fmt.Println("refused", errors.Is(err, syscall.ECONNREFUSED))
}
