package golden

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"localagent/golden/faketelegram"
)

const (
	botOwner, botStranger = 1001, 2002
	editOne               = `call edit_file {"path":"a.txt","old":"one","new":"uno"}` + "\n"
)

// pairBot pairs the owner, after a stranger has guessed at the code and a group has had the right one.
func pairBot(in *installation) *faketelegram.Server {
	in.Helper()
	telegram := faketelegram.Start(in.T)
	in.feed(faketelegram.Token, "secret", "set", "telegram", "--yes")
	pairing := startDaemon(in.T, in.command("channel", "add", "telegram", "--url", telegram.URL, "--yes"))
	code := pairing.expect(`https://t\.me/stand_in_bot\?start=([\w-]{1,64})\s`)[1]
	telegram.Write(botStranger, "/start 0123")
	telegram.Write(botStranger, "/start "+code, faketelegram.Object{"chat": faketelegram.Object{"id": -5, "type": "group"}})
	telegram.Write(botOwner, "/start "+code)
	telegram.Write(botStranger, "/start "+code)
	if pairing.status() != 0 || telegram.Next("Paired").Chat != botOwner {
		in.Fatal("The owner was not paired.")
	}
	return telegram
}

func serveBot(in *installation, flags ...string) *daemon {
	in.Helper()
	bot := startDaemon(in.T, in.command(append([]string{"channel", "serve"}, flags...)...))
	bot.expect("Taking tasks")
	return bot
}

func transcriptOf(telegram *faketelegram.Server) string { return fmt.Sprint(telegram.All()) }

func TestTheBotTakesTasksAndAnswersFromItsOwnerAlone(t *testing.T) {
	t.Parallel()
	in := installApproved(t, map[string]string{"project/a.txt": "one\nkey = " + stageKey + "\n", "project/.env": "API_KEY=" + stageKey})
	telegram := pairBot(in)
	long := strings.Repeat("Twelve 🙂 *x*", 700)
	model, flags := scriptedModel(in, editOne+"say Translated.\n"+`call write_file {"path":"b.txt","content":"x"}`+"\nsay "+long+"\nhang")
	telegram.Write(botOwner, "An old task.", faketelegram.Object{"date": time.Now().Add(-2 * time.Second).Unix()})
	bot := serveBot(in, flags...)
	telegram.Next("No bot was running")
	in.contains(in.want(1, append([]string{"channel", "serve"}, flags...)...).errors, "Another localagent")

	telegram.Write(botStranger, "A stranger's task.")
	telegram.Write(botOwner, "A task in a group.", faketelegram.Object{"chat": faketelegram.Object{"id": -5, "type": "group"}})
	first := telegram.Write(botOwner, "Translate a.txt.")
	in.contains(telegram.Next("+uno").Text, "-one", "[secret:")
	yes := telegram.Next("Apply").Buttons["Yes"]
	telegram.Press(botStranger, yes)
	in.contains(telegram.Press(botOwner, strings.Replace(yes, "once", "always", 1))(), "no longer open")
	in.contains(in.read("project/a.txt"), "one")
	in.contains(telegram.Press(botOwner, yes)(), "Confirmed")
	in.contains(telegram.Next("Translated.").Text, "a.txt (+1 -1)", "/undo")
	in.contains(in.read("project/a.txt"), "uno")

	// A message that comes twice is one task, and a used yes answers no later question.
	telegram.Deliver(first)
	telegram.Write(botOwner, "Add b.txt.")
	no := telegram.Next("Apply").Buttons["No"]
	in.contains(telegram.Press(botOwner, yes)(), "no longer open")
	telegram.Limit()
	in.contains(telegram.Press(botOwner, no)(), "Declined")
	telegram.Next("Not done")
	if got := strings.Count(transcriptOf(telegram), "🙂"); got != 700 {
		t.Errorf("%d of the long answer's 700 faces arrived.", got)
	}
	in.contains(string(model.Requests()[2]), "Translated.")

	telegram.Write(botOwner, "/undo")
	telegram.Press(botOwner, telegram.Next("Undo").Buttons["Yes"])()
	pollUntil(t, "the undo", func() bool { return strings.HasPrefix(in.read("project/a.txt"), "one") })
	telegram.Write(botOwner, "/new")
	telegram.Write(botOwner, "Think.")
	pollUntil(t, "the request", func() bool { return len(model.Requests()) == 5 })
	telegram.Write(botOwner, "/cancel")
	telegram.Next("Cancelled")
	in.lacks(string(model.Requests()[4]), "Translated.")

	in.lacks(fmt.Sprintf("%s", model.Requests()), "old task", "stranger's task", "in a group")
	in.lacks(transcriptOf(telegram), stageKey)
	if slices.ContainsFunc(telegram.All(), func(sent faketelegram.Sent) bool { return sent.Chat != botOwner }) {
		t.Error("Someone else was answered.")
	}
	in.contains(in.must("channel", "list").out, "@stand_in_bot with Ada")
	in.contains(in.must("audit", "search", "--by", "channel").out, "change.undo")
	in.must("stop")
	if bot.status() != 6 {
		t.Error("The stop did not end the bot.")
	}
	in.lacks(bot.output()+fmt.Sprint(in.files(in.data)), faketelegram.Token)
}

func TestAMessageToTheBotSteersTheTaskThatIsUnderWay(t *testing.T) {
	t.Parallel()
	in := installApproved(t, map[string]string{"project/a.txt": "one\n"})
	telegram := pairBot(in)
	model, flags := scriptedModel(in, editOne+"say Translated.\nhang")
	serveBot(in, flags...)
	telegram.Write(botOwner, "Translate a.txt.")
	yes := telegram.Next("Apply").Buttons["Yes"]
	telegram.Write(botOwner, "Yes, and be brief.")
	telegram.Next("at its next step")
	telegram.Write(botOwner, "/new")
	telegram.Next("will start when")
	telegram.Write(botOwner, "Think.")
	telegram.Next("will start when")
	in.contains(in.read("project/a.txt"), "one")
	telegram.Press(botOwner, yes)
	telegram.Next("Translated.")
	in.contains(string(model.Requests()[1]), "be brief")
	in.lacks(string(model.Requests()[1]), "Think.")

	pollUntil(t, "the request", func() bool { return len(model.Requests()) == 3 })
	telegram.Write(botOwner, "Think harder.")
	telegram.Next("at its next step")
	telegram.Write(botOwner, "/cancel")
	in.contains(telegram.Next("Cancelled").Text, "Dropped 1 waiting message")
}

func TestAnOutageOfTelegramLosesNoRunAndAnAnswerExpires(t *testing.T) {
	t.Parallel()
	in := installApproved(t, map[string]string{"project/a.txt": "one\n"})
	telegram := pairBot(in)
	model, flags := scriptedModel(in, editOne+"say I could not.")
	bot := serveBot(in, append(flags, "--expiry", "1ms")...)
	telegram.FailMessages()
	telegram.Write(botOwner, "Translate a.txt.")
	pollUntil(t, "the run", func() bool { return len(model.Requests()) == 1 })
	telegram.SetDown(true)
	telegram.AwaitFailure()
	bot.expect("keeps trying")
	telegram.SetDown(false)

	yes := telegram.Next("Apply").Buttons["Yes"]
	telegram.Next("expired")
	in.contains(telegram.Next("I could not.").Text, "Proposed")
	in.contains(telegram.Press(botOwner, yes)(), "no longer open")
	in.contains(in.read("project/a.txt"), "one")
	in.contains(in.must("change", "list").out, "pending")

	// Once the channel is removed, a bot that is still running takes nothing.
	in.must("channel", "remove", "telegram", "--yes")
	telegram.Write(botOwner, "One more.")
	bot.expect("Denied: channel 127.0.0.1")
	in.lacks(fmt.Sprintf("%s", model.Requests()), "One more.")
}

func TestTheBotWorksInASandboxUnderItsProfile(t *testing.T) {
	t.Parallel()
	in := installApproved(t, map[string]string{
		"project/a.txt": "one\n", "data/profiles/careful.toml": "description = 'Careful.'\ndeny = ['write:b.txt']",
	})
	telegram := pairBot(in)
	long := `call write_file {"path":"long.txt","content":"` + strings.Repeat("and so on ", 4000) + `"}`
	_, flags := scriptedModel(in, `call write_file {"path":"b.txt","content":"x"}`+"\n"+editOne+"say Translated.\n"+long+"\nsay Written.")
	serveBot(in, append(flags, "--sandbox", "--profile", "careful", "--context", "64000")...)
	telegram.Write(botOwner, "Translate a.txt.")
	in.lacks(telegram.Next("+uno").Text, "b.txt")
	yes := telegram.Next("Apply").Buttons["Yes"]
	in.contains(in.read("project/a.txt"), "one")
	telegram.Press(botOwner, yes)
	in.contains(telegram.Next("Translated.").Text, "profile:careful")
	in.contains(in.read("project/a.txt"), "uno")

	// What cannot be shown whole cannot be confirmed, and stays pending.
	telegram.Write(botOwner, "Write at length.")
	telegram.Next("too long to show")
	telegram.Next("Written.")
	telegram.Write(botOwner, "/apply")
	telegram.Next("too long to show")
	telegram.Write(botOwner, "/diff")
	telegram.Next("cut short")
	in.contains(in.must("change", "list").out, "pending")
}

func TestAChannelThatCannotWorkSaysWhy(t *testing.T) {
	t.Parallel()
	in := installApproved(t, nil)
	telegram := faketelegram.Start(t)
	_, flags := scriptedModel(in, "say Unused.")
	add := []string{"channel", "add", "telegram", "--url", telegram.URL}
	in.contains(in.want(2, append([]string{"channel", "serve"}, flags...)...).errors, "channel add telegram")
	in.want(3, add...)
	in.contains(in.want(2, append(add, "--yes")...).errors, "secret set telegram")
	in.feed("4242:not-the-token-of-that-bot", "secret", "set", "telegram", "--yes")
	refused := in.want(2, append(add, "--yes")...).errors
	in.contains(refused, "does not accept the bot's token")
	in.lacks(refused, "not-the-token")
	in.contains(in.must("channel", "list").out, "not paired")
	in.must("channel", "remove", "Telegram", "--yes")
	in.contains(in.must("channel", "list").out, "No channel is on")
	in.must("policy", "check")
}
