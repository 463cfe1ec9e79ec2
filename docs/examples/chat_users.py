"""Two users who talk to chat_app.py at the same time. It needs OPENAI_API_KEY and makes ten short calls."""

import asyncio

import httpx
from chat_app import app

DIALOGUES = {
    "u1": [
        "I'm planning a week in Lisbon. My budget is $3,200, and I can't go over it.",
        "Which neighbourhood is good for walking?",
        "What is worth a day trip?",
        "How do I get in from the airport?",
        "Now pick a hotel for me.",
    ],
    "u2": [
        "I need to change my trip to Osaka. My booking reference is QX7-48213.",
        "Is the rail pass worth it?",
        "What should I eat there?",
        "Do shops take cards?",
        "Please move my booking to the following week.",
    ],
}


async def talk(client, user, texts):
    for text in texts:
        response = await client.post("/chat", json={"user": user, "text": text})
        print(f"{user}: {text}\n    {response.raise_for_status().json()['answer']}")


async def main():
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://app") as client:
        await asyncio.gather(*(talk(client, user, texts) for user, texts in DIALOGUES.items()))


if __name__ == "__main__":
    asyncio.run(main())
