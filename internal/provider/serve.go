package provider

import (
	"crypto/x509"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/progress"
	"github.com/azscale/azscale/internal/release"
	"github.com/azscale/azscale/internal/signals"
)

// StartedByTerraform reports whether this process was started as a plugin.
func StartedByTerraform() bool { return os.Getenv("TF_PLUGIN_MAGIC_COOKIE") != "" }

// Serve speaks the plugin protocol until Terraform has finished with it.
func Serve() error {
	if err := silenceUnwantedLogs(); err != nil {
		return err
	}
	tune()
	server := newServer(azure.Options{Getenv: os.Getenv})
	server.Progress = progress.NewStream(os.Getenv, progress.Terminal{})
	stopOnSignal(server.Terminate)
	go exitWithParent(os.Getppid())
	return tf6server.Serve(release.Addresses()[0], func() tfprotov6.ProviderServer { return server })
}

// ballast is never touched, so it takes no memory. Without it a plan's heap is so small that it is collected after every other resource.
var ballast []byte //nolint:unused // Only the collector reads it.

// tune shortens a plan, and keeps an apply of many sets small.
func tune() {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, 24<<20)
		debug.SetGCPercent(30)
	}
	// Reading the system's certificates takes as long as the plugin's handshake, and is done only once.
	go func() { _, _ = x509.SystemCertPool() }()
}

// stopGrace is how long Terraform gets to stop the provider itself, which it does if the signal reached it too.
const stopGrace = 2 * time.Second

// stopOnSignal stops the work and keeps the process: Terraform drops the private state of an update that gets no answer.
func stopOnSignal(stop func()) {
	received := make(chan os.Signal, 1)
	signal.Notify(received, signals.Termination()...)
	go func() {
		<-received
		time.AfterFunc(stopGrace, stop)
	}()
}

// exitWithParent ends a provider whose Terraform has died. Nothing else would, since it survives signals.
func exitWithParent(parent int) {
	for os.Getppid() == parent {
		time.Sleep(250 * time.Millisecond)
	}
	os.Exit(1)
}

// silenceUnwantedLogs keeps the plugin libraries from writing every trace line for Terraform to parse and
// throw away, which is what they do when no log has been asked for.
func silenceUnwantedLogs() error {
	asksForLog := func(entry string) bool { return strings.HasPrefix(entry, "TF_LOG") && !strings.HasSuffix(entry, "=") }
	if slices.ContainsFunc(os.Environ(), asksForLog) {
		return nil
	}
	for _, name := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_PROVIDER_AZSCALE"} {
		if err := os.Setenv(name, "off"); err != nil {
			return err
		}
	}
	return nil
}
