"""The rules of single sign-on. `website.sign_in.openid_connect` speaks the protocol."""
