// Takes its base URLs and keys from the environment, as an unchanged application would.
import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import { generateText, streamText } from "ai";
import OpenAI from "openai";

const client = new OpenAI({ defaultHeaders: { "x-ctxdbg-session": "s1" } });
const request = { model: "gpt-4o", messages: [{ role: "user", content: "Hi" }] };

console.log((await client.chat.completions.create(request)).choices[0].message.content);
console.log(await client.chat.completions.stream(request).finalContent());
console.log(await streamText({ model: openai.chat("gpt-4o"), prompt: "Hi" }).text);
console.log((await generateText({ model: anthropic("claude-sonnet-4-5"), prompt: "Hi" })).text);
