"""How people prove who they are: passwords, links, second factors and single sign-on. The pages are in `cms/admin/`."""
