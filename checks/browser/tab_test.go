package browser

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/shunt/shunt/internal/testkit"
)

// tab is a Chromium tab on a Deck. Its test fails if it asks anything of another server, breaks the content security
// policy, or throws.
type tab struct {
	*testing.T
	ctx       context.Context
	base, axe string
}

func (s *stack) open() *tab {
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	testkit.Need(s.T, err)
	axe, err := os.ReadFile("node_modules/axe-core/axe.min.js")
	testkit.Need(s.T, err)

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(testkit.Patience))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &tab{T: s.T, ctx: ctx, axe: string(axe)}
	var watchers sync.WaitGroup
	s.Cleanup(func() {
		closeTab()
		stopBrowser()
		watchers.Wait()
	})

	origin, _, _ := strings.Cut(s.deck.URL, "?")
	requests, messages := chromedp.Events(ctx, network.RequestWillBeSent), chromedp.Console(ctx)
	watchers.Go(func() {
		for event, err := range requests {
			if err != nil {
				return
			}
			if !strings.HasPrefix(event.Request.URL, origin) {
				s.Errorf("the page asked for %s", event.Request.URL)
			}
		}
	})
	watchers.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Source == "security" {
				s.Errorf("the console says: %s", message)
			}
		}
	})
	b.look("light", desktop)
	b.do(chromedp.Navigate(s.deck.URL))
	b.base = run(b, chromedp.Location())
	return b
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testkit.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.Fatal(err)
	}
	return result
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	run(b, chromedp.Steps(steps...))
}

func (b *tab) visit(page string) {
	b.Helper()
	b.do(chromedp.Navigate(b.base + page))
}

func (b *tab) script(source string) {
	b.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](source))
}

func (b *tab) check(condition string) {
	b.Helper()
	if !run(b, chromedp.Evaluate[bool]("Boolean("+condition+")")) {
		b.Errorf("not true: %s", condition)
	}
}

// until waits for a condition, through any navigation.
func (b *tab) until(condition string) {
	b.Helper()
	for deadline := time.Now().Add(testkit.Patience); ; time.Sleep(50 * time.Millisecond) {
		if holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+condition+")")); holds {
			return
		}
		if time.Now().After(deadline) {
			b.Fatalf("never true: %s\n%s", condition, run(b, chromedp.Evaluate[string]("document.body.innerText")))
		}
	}
}

func (b *tab) sees(text string) {
	b.Helper()
	b.until(fmt.Sprintf(`document.body.innerText.replace(/\s+/g, " ").includes(%q)`, text))
}

func (b *tab) press(keys string) {
	b.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// slash presses that key as a keyboard does. With press, its character would be typed even if the page took the key.
func (b *tab) slash() {
	testkit.Must(chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"}))
}

// tabTo presses Tab until the focus is on what the selector matches.
func (b *tab) tabTo(selector string) {
	b.Helper()
	for range 200 {
		if run(b, chromedp.Evaluate[bool](fmt.Sprintf("document.activeElement.matches(%q)", selector))) {
			return
		}
		b.press(kb.Tab)
	}
	b.Fatalf("the keyboard cannot reach %s", selector)
}

// activate works a link or a button with the keyboard alone.
func (b *tab) activate(selector string) {
	b.Helper()
	b.tabTo(selector)
	b.press(kb.Enter)
}

const desktop, phone = 1280, 360

func (b *tab) look(theme string, width int64) {
	testkit.Must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
	}))
	b.do(chromedp.EmulateViewport(width, 800))
}

const findings = `axe.run({resultTypes: ["violations"]}).then(({violations}) => violations
	.filter((v) => ["serious", "critical"].includes(v.impact))
	.map((v) => v.id + " at " + v.nodes[0].target + ": " + v.nodes[0].failureSummary))`

// audit holds the page as it stands to axe-core and to the window's width, in both themes and at both widths.
func (b *tab) audit(name string) {
	b.Helper()
	b.script(b.axe)
	for _, width := range []int64{phone, desktop} {
		for _, theme := range []string{"dark", "light"} {
			b.look(theme, width)
			for _, finding := range run(b, chromedp.Evaluate[[]string](findings, chromedp.EvalAwaitPromise)) {
				b.Errorf("%s, %s, %d wide: %s", name, theme, width, finding)
			}
		}
		if got := run(b, chromedp.Evaluate[int64]("document.documentElement.scrollWidth")); got > width {
			b.Errorf("%s is %d wide in a window of %d", name, got, width)
		}
	}
}
