import com.google.gson.reflect.TypeToken;
import com.suse.salt.netapi.AuthModule;
import com.suse.salt.netapi.calls.LocalCall;
import com.suse.salt.netapi.calls.RunnerCall;
import com.suse.salt.netapi.calls.modules.Test;
import com.suse.salt.netapi.calls.runner.Jobs;
import com.suse.salt.netapi.calls.wheel.Key;
import com.suse.salt.netapi.client.SaltClient;
import com.suse.salt.netapi.client.impl.HttpAsyncClientImpl;
import com.suse.salt.netapi.datatypes.AuthMethod;
import com.suse.salt.netapi.datatypes.Batch;
import com.suse.salt.netapi.datatypes.Event;
import com.suse.salt.netapi.datatypes.PasswordAuth;
import com.suse.salt.netapi.datatypes.Token;
import com.suse.salt.netapi.datatypes.target.Glob;
import com.suse.salt.netapi.datatypes.target.Grains;
import com.suse.salt.netapi.datatypes.target.MinionList;
import com.suse.salt.netapi.event.EventListener;
import com.suse.salt.netapi.event.JobReturnEvent;
import com.suse.salt.netapi.exception.SaltUserUnauthorizedException;
import com.suse.salt.netapi.parser.JsonParser;
import com.suse.salt.netapi.results.Result;
import com.suse.salt.netapi.utils.HttpClientUtils;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.http.nio.client.HttpAsyncClient;

/**
 * Uses the salt-api dialect through SUSE's salt-netapi-client, and fails at the first surprise.
 * Run it as NetapiTour.java URL, against the lab.
 */
public class NetapiTour {
    static final Glob WEB1 = new Glob("web1");
    static SaltClient client;
    static AuthMethod auth;

    public static void main(String[] args) throws Exception {
        try (var http = HttpClientUtils.defaultClient()) {
            client = new SaltClient(URI.create(args[0]), new WithFileEauth(http));
            expectDenied(client.login("admin", "wrong", AuthModule.PAM));
            Token token = await(client.login("admin", "admin", AuthModule.PAM));
            expect("admin", token.getUser());
            auth = new AuthMethod(token);

            runAndWait();
            runWithPassword();
            runAndPoll();
            listJobs();
            followEvents(token);

            expect(true, await(client.logout()));
            expectDenied(Test.ping().callSync(client, WEB1, auth));
        }
        System.out.println("the tour is over");
    }

    static void runAndWait() throws Exception {
        expect(Map.of("db1", Result.success("hello")),
                await(Test.echo("hello").callSync(client, new Grains("role", "db"), auth)));
        expect(2, await(Test.ping().callSync(client, new MinionList("web1", "db1"), auth, Batch.asAmount(1))).size());
        expect(Map.of("a", "b"), run(runnerTestArg()).get("kwargs"));
        var keys = await(Key.listAll().callSync(client, auth)).getData().getResult().result().orElseThrow();
        expect(true, keys.getMinions().contains("web1"));

        var absent = new LocalCall<>("test.absent", Optional.empty(), Optional.empty(), TypeToken.get(Boolean.class));
        var missing = await(absent.callSync(client, WEB1, auth)).get("web1");
        expect("FunctionNotAvailable", missing.error().orElseThrow().getClass().getSimpleName());
    }

    static void runWithPassword() throws Exception {
        var webops = new AuthMethod(new PasswordAuth("webops", "webops", AuthModule.PAM));
        expect(Map.of("web1", Result.success(true)), await(Test.ping().callSync(client, WEB1, webops)));
        expectDenied(Test.ping().callSync(client, new Glob("db1"), webops));
        expect(Map.of("web1", true),
                await(client.run("webops", "webops", AuthModule.PAM, "local", WEB1, "test.ping", List.of(), Map.of())));
    }

    static void runAndPoll() throws Exception {
        var local = await(Test.echo("later").callAsync(client, WEB1, auth)).orElseThrow();
        expect(List.of("web1"), local.getMinions());
        expect("later", poll(Jobs.lookupJid(local)));

        var runner = await(runnerTestArg().callAsync(client, auth));
        expect(Map.of("a", "b"), poll(Jobs.lookupJid(runner)).getResult().get("kwargs"));

        var wheel = await(Key.listAll().callAsync(client, auth));
        expect(true, poll(Jobs.lookupJid(wheel)).getResult().getMinions().contains("web1"));
    }

    static void listJobs() throws Exception {
        var mark = Map.of("tour", UUID.randomUUID().toString());
        var job = await(Test.ping().withMetadata(mark).callAsync(client, WEB1, auth)).orElseThrow();
        poll(Jobs.lookupJid(job));
        expect(List.of(job.getJid()), List.copyOf(run(Jobs.listJobs(mark)).keySet()));

        Jobs.Info info = run(Jobs.listJob(job.getJid()));
        expect("test.ping", info.getFunction());
        expect(Optional.of(true), info.getResult("web1", Boolean.class));
    }

    static void followEvents(Token token) throws Exception {
        String word = UUID.randomUUID().toString();
        var heard = new CompletableFuture<JobReturnEvent>();
        var listener = new EventListener() {
            public void notify(Event event) {
                JobReturnEvent.parse(event).filter(e -> word.equals(e.getData().getResult())).ifPresent(heard::complete);
            }

            public void eventStreamClosed(int code, String phrase) {
                heard.completeExceptionally(new AssertionError("the stream closed: " + code + " " + phrase));
            }
        };
        try (var events = client.events(token, 0, 0, 0, listener)) {
            // The client listens for a job's returns only once it has the jid, so it can miss those of a quick job.
            var slow = new LocalCall<>("test.sleep", Optional.of(List.of(3)), Optional.empty(), new TypeToken<Boolean>() {});
            var returns = await(slow.callAsync(client, WEB1, auth, events, new CompletableFuture<>(), Optional.empty()));
            expect(Result.success(true), await(returns.orElseThrow().get("web1")));
            await(Test.echo(word).callAsync(client, WEB1, auth));
            expect("web1", await(heard).getMinionId());
        }
    }

    static RunnerCall<Map<String, Object>> runnerTestArg() {
        return new RunnerCall<>("test.arg", Optional.of(Map.of("a", "b")), new TypeToken<Map<String, Object>>() {});
    }

    static <R> R run(RunnerCall<R> call) throws Exception {
        Result<R> result = await(call.callSync(client, auth));
        return result.result().orElseThrow(() -> new AssertionError(result));
    }

    /** Looks a job up until it has a return, and gives that. */
    static <R> R poll(RunnerCall<Map<String, R>> lookup) throws Exception {
        for (int tries = 0; tries < 300; tries++) {
            Map<String, R> returns = run(lookup);
            if (!returns.isEmpty()) {
                return returns.values().iterator().next();
            }
            Thread.sleep(200);
        }
        throw new AssertionError("no return ever came for " + lookup.getPayload());
    }

    static <T> T await(CompletionStage<T> answer) throws Exception {
        return answer.toCompletableFuture().get(2, TimeUnit.MINUTES);
    }

    static void expect(Object want, Object got) {
        if (!Objects.equals(want, got)) {
            throw new AssertionError("got " + got + ", want " + want);
        }
    }

    static void expectDenied(CompletionStage<?> answer) throws Exception {
        try {
            throw new AssertionError("not denied: " + await(answer));
        } catch (ExecutionException refusal) {
            expect(SaltUserUnauthorizedException.class, refusal.getCause().getClass());
        }
    }

    /** The client has a fixed list of eauths, which lacks the lab's. This puts that in place of pam. */
    static class WithFileEauth extends HttpAsyncClientImpl {
        WithFileEauth(HttpAsyncClient http) {
            super(http);
        }

        @Override
        public <T> CompletionStage<T> post(URI uri, Map<String, String> headers, String body, JsonParser<T> parser) {
            return super.post(uri, headers, body.replace("\"eauth\":\"pam\"", "\"eauth\":\"file\""), parser);
        }
    }
}
