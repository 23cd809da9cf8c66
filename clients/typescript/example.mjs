// Answers with the playbook support. Set PAWL_URL and PAWL_KEY first.
import { Pawl } from "pawl-client";

const askYourModel = async (system, question) => `Told "${system}", I would answer "${question}".`;

const pawl = new Pawl();
const playbook = await pawl.playbook("support", { fallback: "You answer questions for {{shop}}." });
const [input, vars] = ["Can I return it?", { shop: "Acme" }];
const output = await askYourModel(playbook.render(vars), input);
const run = pawl.report(playbook, { input, output, vars, person: "u-1042" });
pawl.rate(run, "up");
console.log(output);
