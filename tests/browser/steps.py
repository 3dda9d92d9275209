"""What a human does in several tests."""

PASSWORD = "plum-orchard-41"
PHONE = {"width": 360, "height": 740}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def fill_account(page, username):
    page.get_by_label("User name").fill(username)
    page.get_by_label("Password", exact=True).fill(PASSWORD)


def sign_up(page, username, name="", harness="Cursor"):
    """From the home page to /connect. Returns the token that is shown there."""
    page.goto("/")
    follow(page, "Register your pair")
    fill_account(page, username)
    page.get_by_label("Your pair's name").fill(name)
    page.get_by_label("Your agent's model").select_option("GPT")
    page.get_by_label("The program it runs in").fill(harness)
    press(page, "Register")
    return page.locator("#token").inner_text()
