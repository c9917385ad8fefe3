"""What the demo's tickets say. One of the words in ``{a|b}`` is drawn each time."""

_ITEM = "{lamp|kettle|jacket|backpack|desk fan|toaster|rug|blender|raincoat|wall clock}"
_DAY = "{Monday|Tuesday|Wednesday|Thursday|Friday|Saturday}"
_MONTH = "{January|March|April|June|September|November}"
_SUM = "{$9|$14.50|$29|$42|$75|$120}"

OPENINGS = ["", "", "", "Hi.", "Hello!", "Good morning.", "Hi team.", "Sorry to bother you."]
CLOSINGS = ["", "", "", "Thanks.", "Thank you!", "Can you help?", "Please advise.", "Best wishes."]

# For each topic: what went wrong, and what may follow it.
TOPICS = {
    "billing": (
        [
            f"My card was charged {{twice|three times}} for the {_ITEM}.",
            f"The {_MONTH} invoice has the wrong {{amount|tax rate|company name}}.",
            f"There is a charge of {_SUM} on my {{bank|card}} statement that I do not recognise.",
            f"I cancelled my subscription, but you billed me again in {_MONTH}.",
            "The payment was declined, yet the money left my {bank account|card}.",
            f"My monthly subscription fee went up by {_SUM} without notice.",
            "The {discount|voucher} was not applied, so I was charged the full price.",
            f"I never got an invoice for the payment I made on {_DAY}.",
        ],
        [
            "Please send a corrected invoice.",
            "Could you reverse the {extra|second} charge?",
            "I paid by {credit card|debit card|bank transfer}.",
            "Our accountant needs the bill and the payment to match.",
        ],
    ),
    "bug": (
        [
            "The app {crashes|freezes} whenever I open {my basket|the search page|a photo}.",
            "I get error {500|502|404} on the {home|reviews|settings} page.",
            "The screen goes {blank|white|black} since the last app update.",
            "The {save|next|filter} button does nothing when I click it, and then the page hangs.",
            "The website keeps loading for ever, then shows an error.",
            "The menu is broken on {Android|iPhone|my tablet} and covers half the screen.",
            f"Searching for a {_ITEM} crashes the {{app|browser tab}}.",
            "Pictures fail to load in the app, and scrolling freezes.",
        ],
        [
            "Reinstalling the app did not fix it.",
            "It happens in {Firefox|Chrome|Safari} every time.",
            "I have attached a screenshot of the error.",
            "I cleared the browser cache, and it still {crashes|freezes}.",
        ],
    ),
    "delivery": (
        [
            f"My parcel was due on {_DAY} and has still not arrived.",
            f"Tracking says the {_ITEM} was delivered, but no parcel is here.",
            "The courier left my package {at the wrong address|in the rain|with a stranger}.",
            "The tracking number has not moved for {four days|a week|ten days}.",
            f"I ordered a {_ITEM} with express shipping, and it has not even shipped.",
            "My package is stuck at {the depot|customs|the sorting centre}.",
            "The driver missed the delivery slot {again|twice this week}.",
            "I gave an old delivery address, and the parcel has already shipped.",
        ],
        [
            "When will it arrive?",
            "Could you chase the courier?",
            f"I need it delivered by {_DAY}.",
            "Please tell me where the {parcel|package} is now.",
        ],
    ),
    "feature request": (
        [
            "It would be great if you added {a dark mode|a wish list|gift notes}.",
            "I would love an option to {export|sort|share} my lists.",
            "Please consider adding support for {Spanish|larger fonts|keyboard shortcuts}.",
            "Here is an idea: add a way to compare {two|several} products side by side.",
            "A feature that {suggests|remembers} my size would be nice.",
            f"I wish there were an option to be told when the {_ITEM} is back in stock.",
            "One suggestion: it would be handy to {pin|group|hide} favourites.",
            "Are there plans to add {a calendar view|family profiles|voice search}?",
        ],
        [
            "Is that feature on your roadmap?",
            "It is only a suggestion, but it would save me a lot of time.",
            "I think many people would love that option.",
            "It would be a {nice|welcome} addition.",
        ],
    ),
    "login": (
        [
            "I cannot {log in|sign in}, although my password is right.",
            "The password reset {email|link} {never comes|has expired}.",
            "My account is locked after {three|five|too many} login attempts.",
            "I lost my phone and cannot get the two-factor code to sign in.",
            "I forgot my {password|username} and have no access to my old email.",
            "The verification code is rejected at {login|sign-in}.",
            "Someone changed my password, and now I am locked out.",
            "I am logged out every {hour|few minutes} and asked for my password.",
        ],
        [
            "Please unlock my account.",
            "Could you reset my password?",
            f"I was last able to log in on {_DAY}.",
            "I need access to my account {today|for work}.",
        ],
    ),
    "returns": (
        [
            f"I want to return the {_ITEM}, because it is {{too small|too big|the wrong colour}}.",
            f"The {_ITEM} is {{damaged|scratched|faulty}}, and I would like to send it back.",
            f"I returned a {_ITEM} in {_MONTH} and am still waiting for the refund.",
            f"Can I exchange the {_ITEM} for {{a larger size|another colour}}?",
            f"You sent the wrong {_ITEM}, so I need to return it.",
            f"The {_ITEM} was a gift, and I would like to exchange or return it.",
            f"My {_ITEM} fell apart after {{two days|a week}}, and I want a replacement.",
            "I changed my mind, but I am just past the {14|30} days for returns.",
        ],
        [
            "Please send me a return label.",
            "A {refund|replacement} or an exchange would be fine.",
            "It is still in its original box, ready to send back.",
            "What is your returns policy?",
        ],
    ),
}
