// Beyond the conformance tests: what only Go has. The case languages/go calls these.

package module

import (
	"fmt"
	"math/big"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"saltern/salt"
	"saltern/salt/files"
)

// Churn has the host allocate while the collector is as busy as it can be, from several goroutines.
// It counts the answers that arrived whole, and says whether their memory was given back.
func Churn() []any {
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	cache := must(files.CacheDirectory())
	whole := 0
	var readers sync.WaitGroup
	for size, times := range map[int]int{0: 1000, 7: 1000, 5000: 1000, 10_000_000: 20} {
		path, content := fmt.Sprint(cache, "/", size), strings.Repeat("x", size)
		check(files.Write(path, []byte(content)))
		readers.Go(func() {
			for range times {
				if string(must(files.Read(path))) == content {
					whole++
				}
			}
		})
	}
	readers.Wait()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return []any{whole, memory.HeapSys < 150<<20}
}

// Barrage calls one other instance over and over, so that its arguments are allocated mid-collection.
func Barrage() (whole int) {
	for size := range 3000 {
		text := strings.Repeat("x", size*3)
		if must(salt.Call[string]("conformance.echo", text)) == text {
			whole++
		}
	}
	return whole
}

type Server struct {
	HostName string
	Port     uint16 `salt:"listen"`
	Since    *time.Time
}

//salt:name configure
func SetUpHTTPServer(
	server Server,
	//salt:default []string{"a", "b"}
	tags []string,
) []any {
	return []any{server, tags, map[int]float64{10: 1, 9: 1e21}, new(big.Int).Lsh(big.NewInt(1), 70)}
}

// Misuse does what would trap, if the SDK let it reach the host.
func Misuse(how string) any {
	switch how {
	case "name":
		return must(files.Stat("/\xff"))
	case "closed":
		reader := must(files.Open(must(files.CacheDirectory()) + "/7"))
		reader.Close()
		return must(reader.Digest("md5"))
	case "cycle":
		cycle := []any{nil}
		cycle[0] = cycle
		return cycle
	case "nil":
		var server *Server
		return server.Port
	}
	return func() {}
}
