// A real OpenID Connect provider for the tests: node provider.js PORT REDIRECT_URL.
// Its sign-in form takes any password. The login is "EMAIL GROUP...", and an address with "unverified" in it is that.
import Provider from "oidc-provider";

const [port, redirect] = process.argv.slice(2);

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "saltgate", client_secret: "client-secret", redirect_uris: [redirect] }],
  claims: { email: ["email", "email_verified"], profile: ["groups"] },
  pkce: { required: () => true },
  findAccount(_context, login) {
    const [email, ...groups] = login.split(" ");
    const claims = { sub: login, email, email_verified: !email.includes("unverified"), groups };
    return { accountId: login, claims: () => claims };
  },
});

provider.listen(Number(port), "127.0.0.1");
// The test holds the other end of this pipe, so the provider ends with it.
process.stdin.on("end", () => process.exit()).resume();
